"""Options that several commands share."""

from typing import Annotated

from typer import Argument, Option

LOWLIGHT, DEHAZE = "swift-lowlight", "swift-dehaze"
MODEL_HELP = "A model's name, a model folder, or hf://user/repo."

Model = Annotated[str, Argument(help=MODEL_HELP)]
ChosenModel = Annotated[str, Option("--model", "-m", help=MODEL_HELP)]
Overrides = Annotated[list[str] | None, Argument(metavar="[KEY=VALUE]...", help="Changes to the recipe.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace files that exist.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Device = Annotated[str | None, Option(help="A torch device, such as cpu, cuda or mps.")]
Tta = Annotated[bool, Option("--tta", help="Average over eight flips and turns, at eight times the cost.")]
Port = Annotated[int, Option(min=1, max=65535, help="The port, on this machine alone.")]
Browser = Annotated[bool, Option(help="Open the page in the browser.")]
