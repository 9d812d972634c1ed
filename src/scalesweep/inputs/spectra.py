"""A linear matter power spectrum at z = 0. A file that says it holds anything else is refused."""

import re
import unicodedata
from pathlib import Path

import numpy as np

from scalesweep.inputs.tables import Names, Table, read_table

_LINEAR = ("plin", "p_lin", "pklin", "pk_lin", "plinear", "p_linear", "pk_linear")
_NAMES: Names = {"k": ("k/h", "kh", "k_h"), "p": ("pk", "p_k", "power", *_LINEAR)}
_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?"
_RIGHT_UNITS = re.compile(
    r"k/h\ ?[\[(]?\ ?(1/mpc|mpc-1) | \bh\ ?mpc-1 | \bh/mpc | mpc-1\ ?h\b(?!-)"
    r" | mpc3/h3 | mpc/h\b | mpc/h3 | \bh-3\ ?mpc3 | mpc3\ ?h-3 | \bh-1\ ?mpc | mpc\ ?h-1",
    re.VERBOSE,
)
_ANY_UNIT = re.compile(
    r"/[kmg]?pc\b | \b[kmg]?pc(/h)?\)?(-1|3) | \b(in|k|units?:?)\ [kmg]pc\b | \b(no|without)\ h\b",
    re.VERBOSE,
)
# Such as H0 or a pivot scale, whose units are not the columns'.
_OTHER_FACTS = re.compile(
    rf"km[^,;]{{0,8}}mpc(-1)? | [=:]\ ?{_NUMBER}\ ?(1?/mpc|mpc-1|\(?[mg]pc(/h)?\)?3)", re.VERBOSE
)
_OTHER_QUANTITY = re.compile(r"delta\w* ?(2|\(k\)2)|δ ?2|dimensionless(?! hubble)|\bk3 ?p")
_LOGARITHM = re.compile(r"\b(log|ln|lg)(10)?[ _]?\(?[kp]k?\b")
_SPACING = re.compile(r"spac|step|bins|uniform|\bper\b")
_NONLINEAR = re.compile(r"non[-_ ]?lin\w*|halofit|hmcode|\bpk?_?nl\b")
_DENIED = re.compile(
    rf"\b(no|not|without) ({_NONLINEAR.pattern})"
    rf"|({_NONLINEAR.pattern}) ?[=:] ?(no|none|f|false|off|0)\b"
)
_REDSHIFT = re.compile(
    rf"(?:\b(?:z|z_pk|z_?out|redshifts?)\"?(?: of| is)? ?[=:]? ?|\bpk?_z)({_NUMBER})"
)
_OF_THE_START = re.compile(r"\b(start|initial|ics?\b)[^,;]*")


def read_spectrum(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """Rising k in h/Mpc, and P in (Mpc/h)³."""
    table = read_table(path, _NAMES, header_needed=False)
    _require_plain_power(table)
    for line in [*table.above, *table.below]:
        _require_units(line)
        _require_today(line)
    _require_rows_of_today(path, table)
    k, power = table.columns["k"], table.columns["p"]
    if len(k) < 2 or (k <= 0).any() or (power <= 0).any():
        raise ValueError("needs two rows or more, with k and P above zero")
    if not table.header and abs(np.sign(np.diff(k)).sum()) != len(k) - 1:
        raise ValueError("its first column is not an ordered k. Add a header line such as '# k P'")
    order = np.argsort(k)
    if (repeated := k[order][1:][np.diff(k[order]) == 0]).size:
        raise ValueError(f"has k = {repeated[0]:g} twice. Keep the rows of one redshift")
    return k[order], power[order]


def _plainly(line: str) -> str:
    """One spelling for exponents: Mpc⁻¹, Mpc**-1, Mpc^(-1) and $\\rm Mpc^{-1}$ are all mpc-1."""
    text = unicodedata.normalize("NFKC", line).lower().replace("−", "-").replace("**", "^")
    text = re.sub(r"\^ ?\((-?\d)\)", r"\1", text)
    text = re.sub(r"\\(mathrm|rm|text)|[\^${}]", "", text)
    text = re.sub(r"\\,|[\\*·~\s]+|(?<=[a-z])\.(?=[a-z])", " ", text)
    return re.sub(r" ?/ ?", "/", re.sub(" +", " ", text))


def _shown(line: str) -> str:
    return " ".join(line.lstrip("#%! ").split())[:80]


def _require_units(line: str) -> None:
    text = re.sub(r" ?\bper ", "/", _plainly(line).replace("_", " "))
    text = _RIGHT_UNITS.sub("", _OTHER_FACTS.sub("", text))
    if _ANY_UNIT.search(text):
        raise ValueError(
            f"'{_shown(line)}' gives units without h, or other than Mpc. "
            "Give k in h/Mpc and P in (Mpc/h)^3"
        )


def _require_today(line: str) -> None:
    text = _plainly(line.replace("z*", "z_star"))
    text = re.sub(r"(?<=\d),(?=\d)", ".", text)
    redshifts = _REDSHIFT.findall(text)
    # It may be given for today, and say besides when a simulation is to start.
    if (own := _REDSHIFT.findall(_OF_THE_START.sub("", text))) and not any(map(float, own)):
        redshifts = own
    factors = re.findall(rf"(?:\ba ?=|[Ss]cale.factor ?[=:]?) ?({_NUMBER})", line)
    others = [f"z = {z}" for z in redshifts if float(z)]
    others += [f"a = {a}" for a in factors if float(a) != 1]
    if others:
        raise ValueError(f"it says {others[0]}. Give the linear spectrum at z = 0")


def _require_rows_of_today(path: Path, table: Table) -> None:
    if {"z", "redshift"} & set(re.split(r"[\s,;|:\"]+", table.header.lower().lstrip("#%!"))):
        with_z = read_table(path, {**_NAMES, "z": ("redshift",)}, header_needed=True)
        if (z := with_z.columns["z"]).any():
            raise ValueError(
                f"has rows for z = {z[z != 0][0]:g}. Give the linear spectrum at z = 0"
            )


def _require_plain_power(table: Table) -> None:
    """Beside a column that is named as P, others may hold what they like."""
    has_others = table.header and table.width > 2
    for line in table.above:
        text = _plainly(line)
        if has_others:
            text = " ".join(re.findall(r"\bpk?(?:\(k\))? ?\[[^\]]*\]", text))
        is_logarithm = _LOGARITHM.search(text) and not _SPACING.search(text)
        is_other = is_logarithm or _OTHER_QUANTITY.search(text)
        is_nonlinear = _NONLINEAR.search(_DENIED.sub("", text))
        if is_other or is_nonlinear or (line is table.above[-1] and _names_another_column(text)):
            raise ValueError(
                f"'{_shown(line)}' names another quantity than the linear P(k). "
                "Give k and P, under a header such as '# k P'"
            )


def _names_another_column(text: str) -> bool:
    """As `k T(k)` does."""
    bare = re.sub(r"\b\d+:|\[[^\]]*\]|\([^)]*\)\d?|[#%!\"]", "", text)
    words = re.findall(r"[^\s,;|]+", bare)
    if len(words) != 2:
        return False
    if words[0] in ("r", "s", "l", "ell", "theta"):
        return True
    return words[0] in ("k", *_NAMES["k"]) and not words[1].startswith(("p", "lin", "spec"))
