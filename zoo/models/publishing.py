"""Publishing a model on the Hugging Face Hub."""

import re
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from zoo.errors import ZooError
from zoo.interfaces.backbone import Backbone
from zoo.models.building import build
from zoo.models.folder import save
from zoo.models.hub import hub_errors, parse_address
from zoo.models.layout import CARD_FILE, FILES
from zoo.models.licences import check_licence
from zoo.recipes.parsing import parse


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
        with hub_errors(repo, revision, "write"):
            api = HfApi()
            _check_card(folder / CARD_FILE, api.endpoint)
            api.create_repo(repo, private=not public, exist_ok=True)
            if revision:
                api.create_branch(repo, branch=revision, exist_ok=True)
            absent = (name for name in FILES if not (folder / name).exists())
            stale = [name for name in absent if api.file_exists(repo, name, revision=revision)]  # an earlier model's
            commit = api.upload_folder(
                repo_id=repo,
                folder_path=folder,
                revision=revision,
                delete_patterns=stale or None,
                commit_message="Publish the model",
            )
    return commit.commit_url


def _check_card(path: Path, endpoint: str) -> None:
    """The client checks a card only as it uploads, which would leave an empty repository behind."""
    from huggingface_hub import get_session
    from huggingface_hub.utils import build_hf_headers

    try:
        content = path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise ZooError(f"the model's {CARD_FILE} is not UTF-8 text; save it as UTF-8") from None
    if top := re.match(r"\s*---\n(.*?)\n---", content, re.S):
        metadata = parse(top[1], f"the metadata of {CARD_FILE}")
        check_licence(metadata if isinstance(metadata, dict) else {})
    answer = get_session().post(
        f"{endpoint}/api/validate-yaml", json={"content": content, "repoType": "model"}, headers=build_hf_headers()
    )
    if answer.status_code == 400:
        problems = "; ".join(str(problem.get("message")) for problem in answer.json().get("errors", []))
        raise ZooError(f"the Hub does not accept the metadata of {CARD_FILE}: {problems:.400}")
