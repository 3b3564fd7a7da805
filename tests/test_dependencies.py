import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions

from support.runs import ROOT


def test_what_the_source_imports_is_what_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    declared = {re.match(r"[\w-]+", each)[0] for each in project["dependencies"] + extras["dask"] + extras["search"]}
    declared -= {"protobuf", "sentencepiece"}  # transformers needs these for SigLIP's text, and does not ask for them
    files = [file for folder in ("vsum", "vsum_core", "flows", "tasks") for file in (ROOT / folder).rglob("*.py")]
    nodes = [node for file in files for node in ast.walk(ast.parse(file.read_text()))]
    modules = [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    modules += [each.name for node in nodes if isinstance(node, ast.Import) for each in node.names]
    foreign = {module.partition(".")[0] for module in modules} - {*sys.stdlib_module_names, "vsum", "vsum_core"}
    owners = packages_distributions() | {"faiss": ["faiss-cpu"]}
    assert {owners.get(module, [module])[0].lower().replace("_", "-") for module in foreign} == declared
