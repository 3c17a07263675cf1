"""Publishing a model on the Hugging Face Hub."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from zoo.interfaces.backbone import Backbone
from zoo.models.building import build
from zoo.models.card import CARD_FILE
from zoo.models.folder import save
from zoo.models.hub import hub_errors, parse_address


def push(model: Backbone | str | Path, address: str, *, public: bool = False) -> str:
    """Publish a model, or a model's name or folder, in one commit, and return the commit's URL.

    A new repository is private unless `public`; an existing one keeps its visibility. `@branch` may
    follow the address. A folder keeps its own card, and its other files stay behind.
    """
    from huggingface_hub import HfApi

    repo, revision = parse_address(address)
    with TemporaryDirectory() as scratch:
        folder = save(build(model) if isinstance(model, str | Path) else model, scratch)
        if isinstance(model, str | Path) and (card := Path(model).expanduser() / CARD_FILE).is_file():
            shutil.copyfile(card, folder / CARD_FILE)
        with hub_errors(repo, revision):
            api = HfApi()
            api.create_repo(repo, private=not public, exist_ok=True)
            if revision:
                api.create_branch(repo, branch=revision, exist_ok=True)
            commit = api.upload_folder(
                repo_id=repo, folder_path=folder, revision=revision, commit_message="Publish the model"
            )
    return commit.commit_url
