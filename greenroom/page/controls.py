"""The controls for the cast and the scene. They are drawn again whenever either changes."""

from collections.abc import Callable
from typing import get_args

import gradio as gr

from settings.character import Character
from settings.scene import Scene
from story.chat import Chat

Bind = Callable[..., None]


def cast_controls(chat: Chat, bind: Bind) -> list[gr.Dropdown]:
    """Returns the model pickers, which are filled once the servers have been asked."""
    with gr.Group(), gr.Row(elem_id="taking-part"):
        for name in chat.scene.names:
            box = gr.Checkbox(name not in chat.muted, label=name, min_width=90, key=f"part {chat.id} {name}")
            bind(box.input, lambda on, name=name: f"/{'unmute' if on else 'mute'} {name}", box)
    pickers = [_card_controls(chat, card, bind) for card in chat.scene.cast]
    with gr.Accordion("Add to the cast", open=False, key="add"):
        model = gr.Dropdown([], value=None, label="Model", allow_custom_value=True)
        bind(gr.Button("Add a model", size="sm").click, lambda model: f"/addmodel {model or ''}", model)
        newcomer = gr.Textbox(label="Name")
        personality = gr.Textbox(label="Personality", info="Leave it empty for a character from the library.")
        bind(gr.Button("Add a character", size="sm").click, "/add {}: {}".format, newcomer, personality)
    return [*pickers, model]


def _card_controls(chat: Chat, card: Character, bind: Bind) -> gr.Dropdown:
    with gr.Accordion(f"{card.name}: model and weights", open=False, key=f"card {chat.id} {card.name}"):
        model = gr.Dropdown(
            [("Default", ""), *filter(None, [card.model])],
            value=card.model,
            label="Model",
            allow_custom_value=True,
        )
        bind(model.input, lambda name: f"/set {card.name}: model = {name or ''}", model)
        share = round(100 * card.emotional / (card.emotional + card.rational or 1))
        weight = gr.Slider(0, 100, share, step=1, label="Emotional", info="The rest is rational.", buttons=[])
        bind(weight.release, lambda value: f"/set {card.name}: emotional = {value}", weight)
        bind(gr.Button("Remove from the cast", size="sm").click, lambda: f"/remove {card.name}")
    return model


def scene_controls(chat: Chat, bind: Bind) -> None:
    scene = chat.scene
    with gr.Accordion("Scene", open=False, key="scene"):
        for key, label, value in (
            ("premise", "Premise", scene.premise),
            ("player.name", "Your name", scene.player.name),
        ):
            box = gr.Textbox(value, label=label, max_lines=8)
            bind(box.blur, f"/set {key} = {{}}".format, box)
        for key in ("style", "order", "mind"):
            options = get_args(Scene.model_fields[key].annotation)
            choice = gr.Radio(options, value=getattr(scene, key), label=key.capitalize())
            bind(choice.input, f"/set {key} = {{}}".format, choice)
