"""All that a visitor has here, as one file to take home."""

import io
from zipfile import ZIP_DEFLATED, ZipFile

from graph.public import VisitorStudio


def belongings(studio: VisitorStudio) -> bytes:
    """Each chat, whispers and all, to read and to import; and the library's files."""
    from greenroom.exports import export_chat

    content = io.BytesIO()
    with ZipFile(content, "w", ZIP_DEFLATED) as bundle:
        for saved in studio.archive.find():
            chat = studio.archive.open(saved.id)  # a copy of its own, since this is another thread
            for form in ("html", "jsonl"):
                export = export_chat(chat, form, private=True)
                bundle.writestr(f"chats/{chat.id}/{export.name}", export.content)
        for path in studio.files():
            bundle.write(path, f"library/{path.relative_to(studio.library.folder).as_posix()}")
    return content.getvalue()
