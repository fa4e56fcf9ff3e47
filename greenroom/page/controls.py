"""The controls for the cast and the scene. They are drawn again when a command changes either."""

from collections.abc import Callable
from functools import partial
from typing import get_args

import gradio as gr

from settings.character import Character
from settings.scene import Scene
from story.chat import Chat

Bind = Callable[..., None]
# Gradio cannot tell that a control drawn on demand is an input, and would disable it.
Checkbox = partial(gr.Checkbox, interactive=True)
Radio = partial(gr.Radio, interactive=True)
Slider = partial(gr.Slider, interactive=True)
Textbox = partial(gr.Textbox, interactive=True)
ModelPicker = partial(gr.Dropdown, label="Model", allow_custom_value=True, interactive=True)


def cast_controls(chat: Chat, bind: Bind) -> list[gr.Dropdown]:
    """Returns the model pickers, which are filled once the servers have been asked."""
    gr.HTML("Takes part", elem_classes="caption", apply_default_css=False, padding=False)
    with gr.Row(elem_id="taking-part"):
        for name in chat.scene.names:
            box = Checkbox(name not in chat.muted, label=name, min_width=70, container=False)
            bind(box.input, lambda on, name=name: f"/{'unmute' if on else 'mute'} {name}", box, redraw=False)
    pickers = [_card_controls(card, bind) for card in chat.scene.cast]
    with gr.Accordion("Add to the cast", open=False):
        model = ModelPicker([], value=None)
        bind(gr.Button("Add a model", size="sm").click, lambda model: f"/addmodel {model or ''}", model)
        newcomer = Textbox(label="Name")
        personality = Textbox(label="Personality", info="Leave it empty for a character from the library.")
        bind(gr.Button("Add a character", size="sm").click, "/add {}: {}".format, newcomer, personality)
    return [*pickers, model]


def _card_controls(card: Character, bind: Bind) -> gr.Dropdown:
    with gr.Accordion(f"{card.name}: model and weights", open=False):
        model = ModelPicker([("Default", ""), *filter(None, [card.model])], value=card.model)
        bind(model.change, lambda name: f"/set {card.name}: model = {name or ''}", model, redraw=False)
        share = round(100 * card.emotional / (card.emotional + card.rational or 1))
        weight = Slider(0, 100, share, step=1, label="Emotional", info="The rest is rational.", buttons=[])
        bind(weight.input, lambda value: f"/set {card.name}: emotional = {value}", weight, redraw=False)
        bind(gr.Button("Remove from the cast", size="sm").click, lambda: f"/remove {card.name}")
    return model


def scene_controls(chat: Chat, bind: Bind) -> None:
    scene = chat.scene
    with gr.Accordion("Scene", open=False):
        premise = Textbox(scene.premise, label="Premise", lines=3, max_lines=8)
        player = Textbox(scene.player.name, label="Your name")
        for key, box in (("premise", premise), ("player.name", player)):
            bind(box.blur, f"/set {key} = {{}}".format, box, redraw=False)
        for key in ("style", "order", "mind"):
            options = get_args(Scene.model_fields[key].annotation)
            choice = Radio(options, value=getattr(scene, key), label=key.capitalize())
            bind(choice.input, f"/set {key} = {{}}".format, choice, redraw=False)
