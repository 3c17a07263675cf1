"""Models on the Hugging Face Hub."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from zoo.errors import ZooError
from zoo.files import atomic, refuse_existing
from zoo.models.layout import FILES, WEIGHTS_FILE
from zoo.recipes.inheritance import RECIPE_FILE

PREFIX = "hf://"


def pull(address: str, out: str | Path | None = None, *, overwrite: bool = False) -> Path:
    """Fetch `hf://user/repo[@revision]` into the Hub's cache, which serves when offline, and copy it to `out`."""
    from huggingface_hub import snapshot_download

    repo, revision = parse_address(address)
    with hub_errors(repo, revision):
        folder = Path(snapshot_download(repo, revision=revision, allow_patterns=list(FILES)))
    for name in (RECIPE_FILE, WEIGHTS_FILE):
        if not (folder / name).is_file():
            raise ZooError(f"{repo} is not a model of the zoo: it has no {name}")
    if out is None:
        return folder
    out = Path(out).expanduser()
    names = [name for name in FILES if (folder / name).is_file()]
    for name in FILES:
        refuse_existing(out / name, overwrite)
    for name in names:
        with atomic(out / name) as draft:
            shutil.copyfile(folder / name, draft)
    for name in set(FILES) - set(names):  # an earlier model's
        (out / name).unlink(missing_ok=True)
    return out


def parse_address(address: str) -> tuple[str, str | None]:
    parts = re.fullmatch(r"(?:hf://|https://huggingface\.co/)?([\w.-]+/[\w.-]+)/?(?:@([\w./-]+))?", address)
    if not parts or ".." in address:
        raise ZooError(f"{address!r} is not a Hub address; write hf://user/repo or hf://user/repo@revision")
    return parts[1], parts[2]


@contextmanager
def hub_errors(repo: str, revision: str | None, access: str = "read") -> Iterator[None]:
    """`access` is what the token must be allowed to do."""
    try:
        yield
    except ZooError:
        raise
    except Exception as error:  # the client's transport and its exceptions differ between releases
        raise ZooError(_explained(error, repo, revision, access)) from error


def _explained(error: Exception, repo: str, revision: str | None, access: str) -> str:
    from huggingface_hub import errors

    login = "log in with `hf auth login`"
    # After a refusal the client looks in its cache, and reports only that it found nothing there.
    if isinstance(error.__cause__, errors.HfHubHTTPError) and isinstance(error, FileNotFoundError):
        error = error.__cause__
    match error:
        case errors.GatedRepoError():  # a kind of RepositoryNotFoundError
            return f"{repo} is gated; ask for access on its page on the Hub, and {login}"
        case errors.RevisionNotFoundError():
            return f"{repo} has no revision {revision!r}"
        case errors.RepositoryNotFoundError():
            return f"{repo} is not on the Hub, or is private; check the name, or {login}"
        case errors.LocalEntryNotFoundError():
            return f"the Hub cannot be reached, and {repo} is not in its cache here"
        case errors.HfHubHTTPError():
            status = error.response.status_code
            answer = f"{status} {' '.join((error.server_message or '').split())}".strip()
            if status >= 500 or status == 429:
                return f"the Hub cannot serve {repo} now ({answer}); try again later"
            mend = f"; {login} and a token that may {access} it" if status in (401, 403) else ""
            return f"the Hub refused {repo} ({answer}){mend}"
    return f"the Hub could not be used for {repo}: {type(error).__name__}: {error}"
