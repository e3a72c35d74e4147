from graphlib import TopologicalSorter
from pathlib import Path

import grimp

import arcade_rl.learners
from arcade_rl.registry import ALGORITHMS, PREDICTORS


def test_no_modules_import_each_other_in_a_circle():
    graph = grimp.build_graph("arcade_rl", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert len(list(TopologicalSorter(imports).static_order())) == len(imports)


def test_learners_lists_methods_and_nothing_else():
    listed = {path.stem for path in Path(arcade_rl.learners.__file__).parent.glob("[!_]*")}
    assert listed == {name.replace("-", "_") for name in (*ALGORITHMS, *PREDICTORS)} | {"parts"}
