"""The licences that the Hub accepts in a card."""

import re
from collections.abc import Mapping

from zoo.errors import ZooError, unknown

UNNAMED = "see-model-card"
# Its identifiers, without those of single language models.
LICENCES = """
    afl-3.0 agpl-3.0 apache-2.0 artistic-2.0 bigcode-openrail-m bigscience-bloom-rail-1.0 bigscience-openrail-m bsd
    bsd-2-clause bsd-3-clause bsd-3-clause-clear bsl-1.0 c-uda cc cc-by-2.0 cc-by-2.5 cc-by-3.0 cc-by-4.0 cc-by-nc-2.0
    cc-by-nc-3.0 cc-by-nc-4.0 cc-by-nc-nd-3.0 cc-by-nc-nd-4.0 cc-by-nc-sa-2.0 cc-by-nc-sa-3.0 cc-by-nc-sa-4.0
    cc-by-nd-4.0 cc-by-sa-3.0 cc-by-sa-4.0 cc0-1.0 cdla-permissive-1.0 cdla-permissive-2.0 cdla-sharing-1.0
    creativeml-openrail-m ecl-2.0 epl-1.0 epl-2.0 etalab-2.0 eupl-1.1 gfdl gpl gpl-2.0 gpl-3.0 isc lgpl lgpl-2.1
    lgpl-3.0 lgpl-lr lppl-1.3c mit mpl-2.0 ms-pl ncsa odbl odc-by ofl-1.1 openrail openrail++ osl-3.0 other pddl
    postgresql unknown unlicense wtfpl zlib
""".split()  # noqa: SIM905


def check_licence(metadata: Mapping[str, object]) -> None:
    """Of the metadata at the top of a card, which may give several licences or none."""
    given = metadata.get("license", [])
    for licence in given if isinstance(given, list) else [given]:
        if licence not in LICENCES:
            mistake = unknown("card.license", licence, LICENCES)
            raise ZooError(f"{mistake} (for a licence that the Hub lacks, write other and set card.license_name)")


def as_licence_name(name: str) -> str:
    """The Hub takes only lower-case letters, digits, dots and hyphens."""
    return re.sub(r"[^a-z0-9.]+", "-", name.lower()).strip("-") or UNNAMED
