"""The Gradio page. It sends commands and draws what comes back; the transcript on the server is the truth."""
