"""What the first view of a model shows."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tbdesk
from tbdesk import cli
from tbdesk.features.graphs.availability import held_graphs
from tbdesk.features.graphs.choices import GraphChoices
from tbdesk.features.graphs.folding import Folding
from tbdesk.features.graphs.roles import Clutter
from tbdesk.formats.events import schema
from tbdesk.formats.events.cut_messages import readable_part
from tbdesk.formats.events.keras_models import keras_graph
from tbdesk.formats.messages import build_messages
from tests.support import wire
from tests.support.graphs import drawn, graph_def, graph_in, graph_of, graph_record, titles
from tests.support.places import DATA, SAMPLES
from tests.support.reading import snapshot_of

GPT = DATA / "graphs/gpt"
CHAIN = [("x", "Placeholder"), ("a", "Relu", "x"), ("b", "Tanh", "a"), ("c", "Exp", "b")]
MESSAGES = build_messages("cut", schema.GRAPHS, as_bytes=("string",))


def shapes(drawing):
    return {box.text.title: box.shape for box in drawing.diagram.boxes}


def test_a_transformer_from_pytorch():
    drawing = drawn(graph_in(GPT))
    block = ["LayerNorm[ln1]", "Attn[attn]", "add", "LayerNorm[ln2]", "Sequential[mlp]", "Linear[0]", "GELU[1]"]
    assert titles(drawing) == [
        *("i", "output.1", "GPT", "Embedding[wte]", "Embedding[wpe]", "add", "Block[0 … 11] × 12"),
        *(*block, "Linear[2]", "add", "LayerNorm[ln_f]", "Linear[head]"),
    ]
    assert (shapes(drawing)["GELU[1]"], shapes(drawing)["Linear[head]"]) == ("2×16×128", "2×16×100")
    assert drawing.notes == ()


def test_a_keras_model_folds_blocks_that_have_no_scope():
    drawing = drawn(graph_in(DATA / "graphs/keras3"))
    assert {"conv2d_1 … add_3 × 4", "add", "head", "dense_1", "label"} <= set(titles(drawing))
    assert (shapes(drawing)["image"], shapes(drawing)["concatenate"]) == ("?×16×16×3", "?×12")


def test_a_traced_training_step_shows_only_the_model_and_its_loss():
    graph = graph_in(DATA / "graphs/lstm_step")
    drawing = drawn(graph)
    assert titles(drawing)[:6] == ["x", "y", "sequential", "lstm", "dense_2", "dense_3"] and "Mean" in titles(drawing)
    assert not any("grad" in leaf.name or "adam" in leaf.name for leaf in drawing.outline.leaves)
    assert len(drawn(graph, shown=frozenset(Clutter)).outline.leaves) == len(graph.nodes)
    # The loop's body is a function. It is drawn in the layer, and data flows through it.
    upstream = drawing.outline.wiring.upstream(["Mean"])
    cell = next(name for name in upstream if name.startswith("(functions)/") and name.endswith("lstm_cell/MatMul"))
    assert "lstm" in [part.label for part in drawing.outline.ancestors(drawing.outline.find(cell))]
    assert "x" in drawing.outline.wiring.upstream([cell])


@pytest.mark.skipif(not (SAMPLES / "more").is_dir(), reason="it needs the shared samples")
def test_public_models():
    resnet = titles(drawn(graph_in(SAMPLES / "more/events-public/lightning_resnet")))
    blocks = [title.removeprefix("ResNetBlock") for title in resnet if title.startswith("ResNetBlock")]
    assert blocks == ["[0 … 2] × 3", "[3]", "[4 … 5] × 2", "[6]", "[7 … 8] × 2"] and "add" not in resnet
    a3c = titles(drawn(graph_in(SAMPLES / "more/events-public/tf1_a3c")))
    assert {"Global_Net", "W_0 … W_5 × 6"} <= set(a3c) and a3c.count("actor") == a3c.count("critic") == 2


def blocks(ops, *others):
    nodes, source = [("x", "Placeholder")], "x"
    for number, op in enumerate(ops):
        nodes += [(f"b{number}/p", "MatMul", source), (f"b{number}/q", op, f"b{number}/p")]
        source = f"b{number}/q"
    return graph_of([*nodes, *others])


def test_only_blocks_that_are_alike_and_feed_each_other_are_folded():
    def outermost(graph):
        return [f"{part.label} {part.copies}" for part in drawn(graph).outline.root.children[1:]]

    assert outermost(blocks(["Relu", "Relu", "Tanh", "Relu"])) == ["b0 … b1 2", "b2 1", "b3 1"]
    assert outermost(blocks(["Relu"] * 4, ("skip", "Add", "b1/q", "b3/q"))) == ["b0 … b1 2", "b2 … b3 2", "skip 1"]


def test_a_folded_block_without_a_scope_begins_at_its_shortcut():
    nodes = [("x", "Placeholder"), ("out", "Tanh", "x")]
    for number, op in enumerate(["MatMul", "Conv2D", "Conv2D", "Conv2D"]):
        source = nodes[-1][0]
        conv, norm, add = f"conv{number}", f"norm{number}", f"add{number}"
        nodes += [(conv, op, source), (norm, "Norm", conv), (add, "Add", norm, source), (f"relu{number}", "Relu", add)]
    assert "conv1 … relu3 × 3" in titles(drawn(graph_of(nodes)))


def test_a_node_is_revealed_in_its_own_copy_and_traced_to_the_inputs():
    graph = blocks(["Relu"] * 4, ("other", "Placeholder"))
    drawing = drawn(graph, ["b2/p"], selected="b2/p", is_tracing=True)
    assert drawing.diagram.boxes[drawing.marks.selected].part.name == "b2/p"
    traced = {drawing.diagram.boxes[number].part.name.partition("/")[0] for number in drawing.marks.traced}
    assert traced == {"x", "b0", "b1", "b2"}


def test_a_hidden_node_is_found_last_and_drawn_when_it_is_asked_for():
    graph = graph_of([("a_weight", "VariableV2"), *CHAIN, ("a_product", "Mul", "c", "a_weight")])
    assert "a_weight" not in titles(drawn(graph)) and "a_weight" in titles(drawn(graph, ["a_weight"]))
    assert drawn(graph, query="a_").matches == ["a_product", "a_weight"]


def test_choices_survive_a_workspace():
    folding = Folding(frozenset("ab"), frozenset("c"), frozenset("d"))
    choices = GraphChoices(folding, frozenset([Clutter.TRAINING]), "e", True, "f")
    assert GraphChoices.from_stored(choices.stored()) == choices and GraphChoices().stored() == {}


@pytest.mark.parametrize(
    ("dump", "path"),
    [
        ("full_tensor", "Log mul Sum Neg Identity StatefulPartitionedCall Identity train_step() AddV2"),
        ("eager_nan", "RealDiv x Square Sum Identity StatefulPartitionedCall add Sqrt Identity score()"),
    ],
)
def test_the_path_of_the_first_nan(dump, path):
    (held,) = held_graphs(snapshot_of(DATA / "tfdbg" / dump))
    drawing = drawn(held.read())
    marked = [title.removesuffix(" (eager)") for title in titles(drawing, drawing.marks.bad)]
    assert sorted(marked) == sorted(path.split())
    assert titles(drawing, [drawing.marks.origin])[0].startswith(path.split()[0]) and drawing.marks.bad_lines


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.integers(0, len(graph_def(CHAIN))), st.binary(max_size=8))
def test_the_nodes_before_a_cut_are_read(size, garbage):
    whole = sum(len(graph_def(CHAIN[: count + 1])) <= size for count in range(len(CHAIN)))
    names = [name.encode() for name, *_ in CHAIN[:whole]]
    graph, _ = readable_part(MESSAGES["Graph"], graph_def(CHAIN)[:size])
    meta_graph, _ = readable_part(MESSAGES["MetaGraph"], wire.field(2, graph_def(CHAIN))[: size + 2])
    assert [node.name for node in graph.nodes] == [node.name for node in meta_graph.graph.nodes] == names
    damaged, _ = readable_part(MESSAGES["Graph"], graph_def(CHAIN)[:size] + garbage)
    assert [node.name for node in damaged.nodes][:whole] == names


def test_a_broken_keras_layer_is_left_out():
    layers = [{"class_name": "Dense", "config": {"name": "a"}}, {"class_name": "Dense"}]
    graph = keras_graph(json.dumps({"class_name": "Sequential", "config": {"name": "m", "layers": layers}}).encode())
    assert (list(graph.nodes), graph.notes) == (["m/a"], ("1 layer could not be read.",))


@pytest.fixture
def plot(qapp, tmp_path):
    def svg(path, *flags):
        assert cli.run(["plot", str(path), "--panel", "graphs", "-o", str(tmp_path / "a.svg"), *flags]) == 0
        return (tmp_path / "a.svg").read_text()

    return svg


def test_plot_says_what_is_wrong_and_draws_the_rest(plot, tmp_path, capsys):
    data = graph_def([*CHAIN, ("c", "Exp", "b"), ("d", "Add", "c", "lost"), ("cut", "Neg", "d")])[:-3]
    wire.write(tmp_path / "run", graph_record(graph_def(CHAIN[:2]), 1) + graph_record(data, 5))
    svg, printed = plot(tmp_path / "run"), capsys.readouterr().err
    assert all(words in svg and words in printed for words in ("cut short", "1 node is left out"))
    assert "not in the graph, such as lost" in svg
    assert ">Tanh<" in svg and ">Tanh<" not in plot(tmp_path / "run", "--step", "4")
    assert cli.run(["plot", str(tmp_path / "run"), "--strict", "-o", str(tmp_path / "b.svg")]) != 0


def test_the_flags_of_plot(plot, tmp_path, capsys):
    first = plot(GPT)
    assert "× 12" in first and "Linear[qkv]" not in first and "Hidden" in first
    svg = plot(GPT, "--open-scope", "GPT/Block[3]/Attn[attn]", "--trace-inputs", "GPT/Block[3]")
    assert "Linear[qkv]" in svg and ">Block[7]<" in svg and "the path to Block[3]" in svg
    assert "Hidden" not in plot(DATA / "graphs/while_loop", "--all-nodes")
    assert "the first NaN" in plot(DATA / "tfdbg/eager_nan")
    assert cli.run(["plot", str(GPT), "--open-scope", "nowhere", "-o", str(tmp_path / "b.svg")]) != 0
    assert "no node or scope 'nowhere'" in capsys.readouterr().err


@pytest.mark.slow
def test_the_flags_from_python(tmp_path):
    tbdesk.load(GPT).plot(panel="graphs", open_scope=["GPT/Block[0]/Attn[attn]"]).save(tmp_path / "c.svg")
    assert "Linear[qkv]" in (tmp_path / "c.svg").read_text()
