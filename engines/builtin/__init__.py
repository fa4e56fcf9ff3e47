"""The built-in engine: llama.cpp's server as a child process, with a model from the Hugging Face Hub."""
