"""Which of the shell's variables count for a round."""

import os
import re
from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache
from pathlib import Path

from scalesweep.identity.sources import is_recipe, is_source
from scalesweep.masking.signs import is_secret_name
from scalesweep.store.digests import digest

Shell = Mapping[str, str]
"""Digests of the variables where a run was started, by name. A job's own may differ."""
LIBRARIES, PROGRAMS, COMPILERS = "libraries", "programs", "compilers"
_STEERING = {
    LIBRARIES: (
        r"(G?OMP|KMP|MKL|OPENBLAS|GOTO|BLIS|FLEXIBLAS|TBB|ONEDNN|DNNL|POCL|OCL|CU(DA|BLAS|DNN)|NCCL"
        r"|HIP|HSA|ROC[MR]?|KOKKOS|OMPI_MCA|PRTE_MCA|I_MPI|MPICH|MPIR_CVAR|MV2|UCX|FI|PSM\d|HDF5"
        r"|FFTW|GFORTRAN|JULIA|RAYON|MALLOC|MIMALLOC|ASAN|TSAN)_\w+|\w+_(NUM|MAX)_THREADS"
        r"|LD_(PRELOAD|LIBRARY_PATH|BIND_NOW)|GLIBC_TUNABLES|PETSC_OPTIONS|SLURM_MPI_TYPE"
        r"|NVIDIA_TF32_OVERRIDE|GO(MAXPROCS|GC)|NODE_OPTIONS|_?JAVA_\w*OPTIONS"
        r"|PYTHON(HASHSEED|OPTIMIZE|MALLOC|DEVMODE|TRACEMALLOC|HOME|_JIT|_GIL)"
    ),
    PROGRAMS: r"LANG|LC_(ALL|COLLATE|NUMERIC)|CLASSPATH|PERL5LIB|R_LIBS\w*",
    COMPILERS: (
        r"(\w+_)?(CC|CXX|FC|F77|F90)|\w*FLAGS|CPP|AS|AR|LD|LDLIBS|LIBS|CPATH|LIBRARY_PATH|LD_RUN_PATH"
        r"|C(PLUS)?_INCLUDE_PATH|PKG_CONFIG_\w+|CMAKE_\w+|CARGO_(BUILD|PROFILE)_\w+|RUSTUP_TOOLCHAIN"
        r"|NVCC_\w+|GO(ARCH|AMD64)|CRAY_CPU_TARGET|PE_ENV"
    ),
}
_OF_PACKAGES = {
    "numpy": r"(NPY|NUMPY)_\w+",
    "jax": r"(JAX|XLA|LIBTPU)_\w+",
    "tensorflow": r"(TF|XLA)_\w+",
    "torch": r"(PY)?TORCH\w+|ATEN_\w+",
    **{name: rf"{name.upper()}_\w+" for name in ("numba", "numexpr", "cupy", "pyopencl", "dask")},
}
_OF_THE_TERMINAL = re.compile(
    r"_|(OLD)?PWD|SHLVL|SHELL|PS\d|HOME|USER(NAME)?|LOGNAME|HOST(NAME)?|TE?MP(DIR)?|(PYTHON)?PATH"
    r"|(COLOR)?TERM|TERM(INFO|CAP|_PROGRAM\w*|_SESSION_ID)|(NO_|FORCE_|CLI)COLOR(_FORCE)?|CI"
    r"|(LS|PY|GCC|GREP|PYTHON)_COLORS|COLUMNS|LINES|(WAYLAND_)?DISPLAY|(GIT_|MAN)?PAGER|LESS|EDITOR"
    r"|VISUAL|BROWSER|LANG(UAGE)?|LC_\w+|TMUX(_PANE)?|STY|WINDOWID|BUILD_NUMBER|(SSH|XDG|DBUS|GPG"
    r"|KITTY|VSCODE|PYCHARM|JPY|JUPYTER|IPYTHON|GITHUB|RUNNER|SLURMD?|PMIX?|PBS|SNAKEMAKE"
    r"|SCALESWEEP|PYTEST|CONDA)_\w+|WT_SESSION|VIRTUAL_ENV\w*|MPLBACKEND|MAKELEVEL|(?i:\w+_PROXY)"
)
"""Libraries read these in passing. Of PATH and PYTHONPATH, what is found through them counts."""
_SET_BY_US = re.compile(
    r"(OMP|OPENBLAS|GOTO|MKL|BLIS|NUMEXPR|NUMBA)_NUM_THREADS|VECLIB_MAXIMUM_THREADS"
    r"|(CUDA|ROCR|HIP)_VISIBLE_DEVICES|_|(OLD)?PWD|SHLVL"
    r"|KMP_(DUPLICATE_LIB_OK|INIT_AT_FORK)|TF_CPP_\w+"
)
"""Or by the shell, or by importing a library. Of the visible GPUs, the models count."""
_LARGEST_CODE = 1_000_000
_OTHER_CODE = re.compile(r"\.(jl|r|pl|rb|js|lua|java)$", re.IGNORECASE)
_IN_A_LINE = re.compile(r"\$\{?[!#]?([A-Za-z_]\w*)")
_IN_A_SCRIPT = re.compile(
    r"(?:\$(?:ENV)?[({]?|\bifn?def\s+|\(origin\s+|\bprintenv\s+)([A-Za-z]\w*)"
)
_COPYING = re.compile(r"environ\.copy\(|(dict\(|\*\*)(os\.)?environ\b|environ \|")
_QUOTED = re.compile(r"""["']([A-Z][A-Z0-9_]+)["']""")
_IN_CODE = re.compile(
    r"(?i:getenv|environ(?:\.get)?|get_environment_variable|env::var|\bENV)"
    r"""\s*[(\[{]\s*["'](\w+)["']"""
)


def shell_now() -> dict[str, str]:
    """The project's folder is left out of each value, so that it may move."""
    here = os.getcwd().rstrip("/") or "\0"  # noqa: PTH109
    return {
        name: digest(value.replace(here, "."))[:12]
        for name, value in os.environ.items()
        if not (is_secret_name(name) or _SET_BY_US.fullmatch(name))
    }


def steers(name: str, kinds: Iterable[str]) -> bool:
    return any(re.fullmatch((_STEERING | _OF_PACKAGES)[kind], name) for kind in kinds)


def kinds_for(modules: Collection[str]) -> list[str]:
    return [LIBRARIES, *sorted(_OF_PACKAGES.keys() & modules)]


def steering(shell: Shell, kinds: Collection[str]) -> frozenset[str]:
    return _steering(tuple(shell), tuple(kinds))


@lru_cache(maxsize=100)
def _steering(names: tuple[str, ...], kinds: tuple[str, ...]) -> frozenset[str]:
    return frozenset(name for name in names if steers(name, kinds))


def named_in_lines(lines: Collection[str]) -> set[str]:
    text = "\n".join(lines)
    return {*_IN_A_LINE.findall(text), *without_the_terminals(_IN_CODE.findall(text))}


def read_by_files(files: Iterable[str], has_children: bool) -> set[str]:
    """As far as their text shows. Without children, a worker has seen what its Python read."""
    names: list[str] = []
    for file in filter(_may_be_code, files):
        is_a_script = is_recipe(file) and not file.endswith(".py")
        if is_a_script or Path(file).suffix:
            text, is_unseen = Path(file).read_text(errors="replace"), not file.endswith(".py")
            names += _named_in(text, has_children or is_unseen, is_a_script and has_children)
    return without_the_terminals(names)


@lru_cache(maxsize=64)
def _named_in(text: str, as_code: bool, as_a_script: bool) -> tuple[str, ...]:
    """Each point brings the same files, and a compiler's headers are long."""
    return (
        *(_IN_CODE.findall(text) if as_code else ()),
        *(_IN_A_SCRIPT.findall(text) if as_a_script else ()),
        *(_QUOTED.findall(text) if _COPYING.search(text) else ()),
    )


def _may_be_code(file: str) -> bool:
    is_a_program = "." not in file.rpartition("/")[2] and os.access(file, os.X_OK)
    if not (is_a_program or is_source(file) or _OTHER_CODE.search(file)):
        return False
    is_readable = Path(file).is_file() and os.access(file, os.R_OK)
    return is_readable and Path(file).stat().st_size < _LARGEST_CODE


def without_the_terminals(names: Iterable[str]) -> set[str]:
    return {name for name in names if name.isidentifier() and not _OF_THE_TERMINAL.fullmatch(name)}
