"""The page's parts, and what each event does."""

import json
from collections.abc import Iterator
from concurrent.futures import wait
from functools import partial
from html import escape
from pathlib import Path
from typing import Any

import gradio as gr

from zoo.errors import ZooError
from zoo.page import wording
from zoo.page.visit import Restoration, Visit, Visits
from zoo.restoring.options import RANGES, Options
from zoo.restoring.restorer import Settings

SLIDERS = {  # a control's label, start and step
    "strength": ("Strength", 1, 0.05),
    "exposure": ("Exposure, in stops", 0, 0.1),
    "shadows": ("Lift shadows", 0, 0.05),
    "denoise": ("Denoise", 0.5, 0.05),
}
POLL_SECONDS = 0.4
# A request is never held back: a later one stops the run of an earlier one.
AT_ONCE: dict[str, Any] = {"trigger_mode": "multiple", "concurrency_limit": None, "show_progress": "hidden"}


def lay_out(first: str | None, visits: Visits) -> gr.Blocks:
    with gr.Blocks(title="zoo", analytics_enabled=False) as page:
        gr.Markdown("# zoo\nDrop photos, clips or a folder anywhere on this page. They stay on this machine.")
        with gr.Row():
            with gr.Column(scale=1, min_width=320):
                with gr.Row(elem_id="choosers"):
                    choosers = [
                        gr.UploadButton("Choose files", file_count="multiple", size="md", min_width=120),
                        gr.UploadButton("Choose a folder", file_count="directory", size="md", min_width=120),
                    ]
                with gr.Group(elem_id="controls"):
                    model = gr.Dropdown(
                        wording.model_choices(first), value=first or "", label="Model", filterable=False
                    )
                    sliders = [
                        gr.Slider(*RANGES[name], value=start, step=step, label=label)
                        for name, (label, start, step) in SLIDERS.items()
                    ]
                    own_denoising = gr.Checkbox(True, label="Leave denoising to the model")
                    strip_location = gr.Checkbox(False, label="Remove the location")
                gr.Button("Download the full-size result", variant="primary", elem_id="download")
                stop = gr.Button("Stop", variant="stop", visible=False)
            with gr.Column(scale=3):
                status, caption = gr.HTML(elem_id="status"), gr.HTML(elem_id="caption")
                slider = gr.ImageSlider(
                    label="Before and after", interactive=False, max_height=560, buttons=["fullscreen"], elem_id="pair"
                )
                player = gr.HTML(elem_id="player")
                gallery = gr.Gallery(
                    show_label=False,
                    columns=6,
                    elem_id="results",
                    allow_preview=False,
                    interactive=False,
                    buttons=[],
                    visible=False,
                )
                with gr.Accordion("Inside the model", open=False) as inside:
                    maps = gr.HTML()
        # `subject` names the photo and the model, which are all that the maps depend on.
        listing, received, asked, subject = (gr.Textbox(visible="hidden") for _ in range(4))
        maps_open = gr.Checkbox(False, visible="hidden")
        controls: list[Any] = [model, *sliders, own_denoising, strip_location]
        view = [caption, slider, player, subject]

        def visit_of(request: gr.Request) -> Visit:
            return visits.by_tab[str(request.session_hash)]

        def receive(uploads: list[str], listed: str, request: gr.Request) -> str:
            """Gives the number of the drop, unless these are the files of an earlier one."""
            dropped, paths = json.loads(listed), [Path(upload) for upload in uploads]
            if dropped["sizes"] != [path.stat().st_size for path in paths]:
                return gr.skip()
            visit_of(request).receive(list(zip(dropped["names"], paths, strict=True)))
            return str(dropped["number"])

        def shown(visit: Visit) -> dict[Any, Any]:
            chosen = _chosen(visit)
            if not (chosen and visit.drop):
                return dict(zip(view, ("", None, "", ""), strict=True))
            text = f"<p>{escape(wording.caption(chosen.outcome, visit.drop))}</p>"
            pair, named = (str(chosen.before), str(chosen.after)), f"{chosen.before} {chosen.outcome.model}"
            return dict(zip(view, (text, pair, wording.player(chosen), named), strict=True))

        def restore(question: str, request: gr.Request) -> Iterator[Any]:
            visit, asking = visit_of(request), json.loads(question)
            idle = {stop: gr.update(visible=False), gallery: gr.update(visible=False, value=None)}
            try:
                run = visit.start(partial(_settings, *asking["controls"]), asking["turn"])
                drop = visit.drop
                while run and not run.stopped and wait([run.future], POLL_SECONDS).not_done:
                    working = f'<p>Working <progress value="{run.progress:.3f}"></progress></p>'
                    yield gr.skip() if run.stopped else {status: working, stop: gr.update(visible=True)}
                if not (run and drop) or run.stopped:
                    yield gr.skip()
                    return
                run.future.result()
            except (ZooError, OSError) as error:
                yield idle | shown(visit) | {status: wording.problem(str(error), visit.drop)}
                return
            thumbnails = [
                (str(done.after.with_name("thumbnail.jpg")), done.outcome.source.name)
                for done in run.done
                if done.after
            ]
            many = {gallery: gr.update(visible=True, value=thumbnails)} if len(thumbnails) > 1 else {}
            yield idle | many | shown(visit) | {status: wording.summary(run, drop, asking["madeFrom"])}

        def halt(request: gr.Request) -> dict[Any, Any]:
            visit = visit_of(request)
            visit.stop()
            stopped = {status: "<p>Stopped. Change a control, or drop files, to start again.</p>"}
            return shown(visit) | stopped | dict.fromkeys((stop, gallery), gr.update(visible=False))

        def choose(selection: gr.SelectData, request: gr.Request) -> dict[Any, Any]:
            visit_of(request).chosen = selection.index
            return shown(visit_of(request))

        def draw_maps(wanted: bool, request: gr.Request) -> Any:
            visit = visit_of(request)
            if not wanted:
                return gr.skip()
            if not ((chosen := _chosen(visit)) and visit.drop and chosen.outcome.model):
                return "<p>No model has run on this photo.</p>"
            return wording.figures(visit.drop.maps(chosen.outcome.source, chosen.outcome.model))

        for chooser in choosers:
            chooser.upload(receive, [chooser, listing], received, js="files => [files, zoo.listing()]", **AT_ONCE)
        # The controls travel as JSON, since Gradio itself fails on an empty number box.
        changes = [received.change, *(control.change for control in controls)]
        gr.on(changes, None, [received, *controls], asked, js="(...values) => zoo.ask(...values)")
        asked.change(restore, asked, [status, *view, stop, gallery], **AT_ONCE)
        sliders[-1].input(None, None, own_denoising, js="() => false")
        stop.click(halt, None, [status, *view, stop, gallery], **AT_ONCE)
        gallery.select(choose, None, view, **AT_ONCE)
        inside.expand(None, None, maps_open, js="() => true")
        inside.collapse(None, None, maps_open, js="() => false")
        gr.on([maps_open.change, subject.change], draw_maps, maps_open, maps, trigger_mode="always_last")
    return page


def _settings(model: str, *values: Any) -> Settings:
    *numbers, own_denoising, strip_location = values
    # An empty box stands for the control's start.
    controls = {name: SLIDERS[name][1] if n is None else n for name, n in zip(SLIDERS, numbers, strict=True)}
    options = Options(**controls | {"denoise": None} if own_denoising else controls)
    # Whoever picks a model wants to see it at work, even on a photo that looks fine.
    return Settings(None if model else "auto", model or None, options, bool(model), strip_location=strip_location)


def _chosen(visit: Visit) -> Restoration | None:
    results = [done for done in visit.run.done if done.after] if visit.run and not visit.run.stopped else []
    return results[min(visit.chosen, len(results) - 1)] if results else None
