"""Files in other programs' formats, written for the tests and the benchmark."""

import base64
import io
import json
import zipfile

from PIL import Image, PngImagePlugin


def picture(colour="red", kind="png", size=(30, 50), **options):
    Image.new("RGB", size, colour).save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def card(name="Ada", spec=2, **fields):
    data = {"name": name, "description": "{{char}} flies the mail.", "first_mes": "Hello, {{user}}."}
    return {"spec": f"chara_card_v{spec}", "spec_version": f"{spec}.0", "data": data | fields}


def card_png(**chunks):
    info = PngImagePlugin.PngInfo()
    for keyword, content in chunks.items():
        info.add_text(keyword, base64.b64encode(json.dumps(content).encode()).decode())
    return picture(pnginfo=info)


def said(name, mes, **more):
    return {"name": name, "is_user": name == "Kit", "send_date": "June 19, 2023 2:20pm", "mes": mes} | more


def jsonl(*records):
    return "\n".join(json.dumps(record) for record in records).encode()


def as_bytes(content):
    if isinstance(content, bytes):
        return content
    return (content if isinstance(content, str) else json.dumps(content)).encode()


def zipped(files):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, as_bytes(content))
    return file.getvalue()


WORLD = {
    "entries": {
        "0": {"uid": 0, "key": ["fog"], "content": "Fog grounds {{char}}.", "order": "7", "position": 4},
        "5": {"uid": 5, "key": ["sea"], "content": "The sea is cold.", "disable": True, "mystery": [1]},
    },
    "extensions": {"kept": True},
}
CHAT = [
    {"user_name": "unused", "character_name": "unused", "chat_metadata": {"note_prompt": "It is winter."}},
    said("Ada", "Hi, Kit.", swipes=["Hello, {{user}}.", "Hi, Kit."], swipe_id=1, swipe_info=[]),
    said("Kit", "Zebra, says the note.", is_system=True, send_date=1697000000000),
    said("System", "Night falls.", extra={"type": "narrator"}, send_date="2024-6-5 @14h 56m 50s 682ms"),
    said("Kit", "Any post?\r\nFor me?", send_date="2024-7-12@01h31m37s"),
    said("Ada", "None.", swipes=["None.", "Some."], swipe_id=0, swipe_info=[{"extra": {"a": 1}}, {"b": 2}]),
]
DUAL_MIND = {
    "character": {"name": "Ivy", "role": "gardener", "personality": "Patient.", "speech_pattern": "Slow."},
    "processing_weights": {"emotional_percentage": "70", "rational_percentage": 30},
    "emotional_processing": {"style": "Tender", "preferred_structures": ["fables"], "avoid": ["haste"]},
    "rational_processing": {"focus": "soil"},
    "integration_rules": {"output_tone": "Calm", "balance_method": "Blend"},
}
TAVERN_FOLDER = {
    "settings.json": {
        "power_user": {
            "personas": {"me.png": "Kit"},
            "persona_descriptions": {"me.png": {"description": "A courier."}},
            "default_persona": "me.png",
        },
        "oai_settings": {"reverse_proxy": "http://proxy.invalid", "proxy_password": "sk-hidden"},
    },
    "secrets.json": {"api_key_openai": "sk-hidden"},
    "User Avatars/me.png": picture("blue"),
    "backgrounds/sky.png": picture("white"),
    "worlds/Coast.json": WORLD,
    "characters/ada1.png": card_png(chara=card(extensions={"world": "Coast", "talkativeness": "0.9"})),
    "characters/bo.png": card_png(chara=card("Bo")),
    "characters/cy.png": card_png(chara=card("Cy")),
    "characters/broken.png": picture()[:40],
    "groups/17.json": {
        "id": "17",
        "name": "Crew",
        "members": ["bo.png", "ada1.png", "cy.png", "gone.png"],
        "disabled_members": ["cy.png"],
        "activation_strategy": 1,
        "chats": ["first"],
    },
    "group chats/first.jsonl": jsonl(said("Bo", "Aye.", original_avatar="bo.png"), said("Kit", "Well?")),
    "chats/ada1/Ada - 2024.jsonl": jsonl(*CHAT),
}
