"""whichk FILE"""

from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from whichk.cli.console import screen_width, show, show_json, tell, working
from whichk.cli.edits import Editing, edit_options, edited
from whichk.cli.options import (
    FILE,
    as_of_option,
    check_outputs,
    embedder_option,
    json_option,
    labels_option,
    names_option,
    output_option,
    plot_option,
    reading_options,
    rule_option,
    strength_columns,
    strength_option,
)
from whichk.kmeans.ranges import LARGEST_K
from whichk.rules.table import DEFAULT, RULES, check_options, lookup
from whichk.version import __version__
from whichk.words import count

if TYPE_CHECKING:
    from whichk.result import Result

_POSITIVE = click.IntRange(min=1)


class _Outputs(NamedTuple):
    labels: Path | None
    profile: Path | None
    sql: Path | None
    tree: Path | None
    save: Path | None
    report: Path | None
    plot: Path | None
    save_plan: Path | None


@click.command(cls=Editing, no_args_is_help=True)
@click.argument("file", type=FILE)
@click.option(
    "--method",
    default="auto",
    metavar="RULE",
    help=f"The rule that chooses k, or 'all' for every rule side by side: {', '.join(RULES)}.",
)
@click.option("--min-k", "k_min", type=_POSITIVE, metavar="N", help="The smallest k to consider.")
@click.option("--max-k", "k_max", type=_POSITIVE, metavar="N", help="The largest k to consider.")
@click.option(
    "-k", type=click.IntRange(1, LARGEST_K), metavar="N", help="Use this k, whatever the rule says."
)
@click.option(
    "--geometry",
    type=click.Choice(["auto", "round", "stretched", "connected", "classes"]),
    default="auto",
    help="The kind of cluster: k-means's, ellipses, any shape, or latent classes.",
)
@rule_option
@click.option(
    "--plan", type=FILE, metavar="PLAN.csv", help="What to do with each column, as --save-plan wrote it."
)
@names_option("--columns", "Cluster just these columns. Patterns such as 'dim_*' work.")
@names_option("--ignore", "Leave these columns out.")
@click.option(
    "--categories",
    type=click.Choice(["auto", "use", "profile"]),
    default="auto",
    help="Cluster categories where they help, always, or never.",
)
@names_option("--missing", "Further codes or words for 'no answer', such as 98,-9.")
@click.option("--outcome", metavar="COLUMN", help="Never cluster this column, and judge the segments by it.")
@click.option("--per", metavar="COLUMN", help="FILE is a log of events: cluster the values of this column.")
@as_of_option
@click.option("--text", metavar="COLUMN", help="Embed this column of short texts, and find their topics.")
@embedder_option
@click.option(
    "--feature-names",
    type=click.File(encoding="utf-8-sig"),
    metavar="FILE",
    callback=lambda _, __, file: file and file.read().splitlines(),
    help="Names for the columns of a matrix, one on each line.",
)
@click.option(
    "--min-share",
    type=click.FloatRange(0, 0.5),
    metavar="S",
    help="Merge clusters with a smaller share, such as 0.05.",
)
@click.option("--weights", "sample_weight", metavar="COLUMN", help="The column of row weights.")
@click.option("--transpose", is_flag=True, help="Cluster the columns instead of the rows.")
@click.option(
    "--scale", type=click.Choice(["auto", "standard", "none"]), default="auto", help="Whether to standardise."
)
@names_option("--log", "Take the logarithm of just these columns.")
@click.option("--no-log", is_flag=True, help="Take no logarithms of skewed amounts.")
@click.option(
    "--metric",
    type=click.Choice(["auto", "euclidean", "cosine", "correlation", "haversine"]),
    default="auto",
    help="Use cosine for embeddings, and correlation for the shapes of series.",
)
@click.option(
    "--gaps", type=click.Choice(["impute", "skip"]), help="What the fit does with partly filled rows."
)
@click.option("--keep-strays", is_flag=True, help="Fit far-off single rows too.")
@reading_options
@edit_options
@names_option("--names", "Names for the clusters, in the order of their numbers.")
@labels_option
@strength_option
@output_option("--profile", "OUT.csv", "Write every column by cluster, as .csv or .xlsx.", "profile")
@output_option("--sql", "OUT.sql", "Write a query that labels a table named like FILE.")
@output_option("--tree", "OUT.txt", "Write a short decision tree, as .txt or .sql.", "tree")
@output_option("--save", "MODEL.json", "Write a model for 'whichk predict'.")
@output_option("--save-plan", "PLAN.csv", "Write what was done with each column, to edit.", "plan")
@output_option("--report", "OUT.html", "Write an interactive page that works offline.")
@click.option("--members", is_flag=True, help="Let the report and the JSON name members and quote the input.")
@plot_option
@json_option
@click.option(
    "--seed", "random_state", type=click.IntRange(min=0), default=0, metavar="N", help="The default is 0."
)
@click.option("--jobs", "n_jobs", type=int, metavar="N", help="Threads. The default is every core.")
@click.option("--scheduler", metavar="ADDRESS", help="Run on the workers of this Dask scheduler.")
@click.version_option(__version__, message="whichk %(version)s")
def choose(
    file: Path,
    method: str,
    k: int | None,
    option: dict[str, Any],
    no_log: bool,
    names: list[str] | None,
    strength: bool,
    edits: list[tuple[str, list[int]]],
    as_json: bool,
    members: bool,
    **options: Any,
) -> None:
    """How many clusters are in FILE?

    FILE is delimited text, a workbook, Parquet, Feather, JSON, ARFF, SPSS, Stata, .h5ad, .npy or .npz. It
    may be gzipped or zipped, a folder of files, or - for standard input.
    """
    out = _Outputs(*map(options.pop, _Outputs._fields))
    check_outputs(out, [file])
    check_outputs(out._replace(save_plan=None), filter(None, [options["plan"]]))
    if no_log and options["log"]:
        raise ValueError("--log and --no-log contradict each other. Give one of them.")
    every_rule = method.lower() == "all"
    rule = DEFAULT if every_rule else lookup(method)
    if option:
        check_options(rule, option, ["measure"])
    options |= option | ({"log": False} if no_log else {})
    with working() as progress:
        from whichk.choose import choose_k

        # DuckDB reads without holding Python's lock, so numba and the kernels are imported meanwhile.
        with ThreadPoolExecutor(1) as pool:
            importing = pool.submit(import_module, "whichk.question")
            try:
                result = choose_k(file, rule.name, progress=progress, **options)
            finally:
                importing.result()  # for the cause of a failed import
        if edits:
            result, k = edited(result, k, edits)
        result = result.named(names, k=k) if names else result
        written = _write(result, k, out, strength, members) + _draw(result, k, out, every_rule, members)
        if out.save_plan:
            result.save_plan(out.save_plan)
            written.append(f"Wrote {out.save_plan}: edit it, and give it back with --plan.")
        # Last, as a report measures the stability of several counts in one set of refits.
        if as_json:
            document = result.to_dict(k, every_rule=every_rule, members=members)
        else:
            from whichk.views.terminal import result_screen

            screen = result_screen(result, screen_width(), k=k, every_rule=every_rule)
    show_json(document) if as_json else show(screen)
    for message in written:
        tell(message)


def _draw(result: "Result", k: int | None, out: _Outputs, every_rule: bool, members: bool) -> list[str]:
    if out.report:
        from whichk.views.report import write_report

        program = click.get_current_context().info_name
        write_report(result, out.report, k, program if program == "whichk demo" else None, members=members)
    if out.plot:
        result.plot(k=k, every_rule=every_rule, path=out.plot)
    return [f"Wrote {path}." for path in (out.report, out.plot) if path]


def _write(result: "Result", k: int | None, out: _Outputs, strength: bool, members: bool) -> list[str]:
    """Writes the outputs that were asked for, and says what each holds."""
    labels, profile, sql, tree, save, *_ = out
    if not (labels or profile or sql or tree or save):
        return []
    if not (k or result.segments):
        raise ValueError(
            f"{result.method} chose no k, so nothing was written. {' '.join(result.choice.notes)} Use -k."
        )
    clustering = result.at(k or result.segments)
    natural = clustering.k == (k or result.k)
    what = count(clustering.k, "cluster") if natural else f"{clustering.k} segments, as k is {result.k}"
    table = result.source.partition(".")[0] if result.source != "standard input" else "input"
    # A clustering that SQL or a tree cannot express is refused before anything is written.
    query = clustering.to_sql(table) if sql else ""
    short = clustering.tree() if tree else None
    rules = short.to_sql(table) if short and tree and tree.suffix.lower() == ".sql" else str(short)
    written = []
    if labels:
        from whichk.io.writers import write_labels

        extras = strength_columns(clustering) if strength else {}
        assert result.dataset.table is not None
        column = write_labels(
            result.dataset.table, clustering.label_chunks(), labels, names=clustering.names, extras=extras
        )
        written.append(f"Wrote {labels}: column {column!r} holds {what}.")
    if profile:
        clustering.save_profile(profile, members=members)
        written.append(f"Wrote {profile}: the profile of {what}.")
    if sql:
        _write_text(query, sql, result)
        written.append(f"Wrote {sql}: a query that labels the table {table!r}.")
    if tree and short:
        _write_text(rules, tree, result)
        written.append(f"Wrote {tree}: a tree that gives {short.fidelity:.0%} of new rows their own cluster.")
    if save:
        clustering.save(save)
        written.append(f"Wrote {save}: a model of {what}.")
    return written


def _write_text(text: str, path: Path, result: "Result") -> None:
    from whichk.io.output import atomically

    with atomically(path, result.dataset.inputs) as draft:
        draft.write_text(text + "\n", encoding="utf-8")
