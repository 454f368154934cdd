"""`medkeys tag`: keyphrases and MeSH headings for the records in files."""

import gc
import logging
import os
import sys
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import click
from click.core import ParameterSource

from medkeys.cli.options import pubmed_options, reading_options
from medkeys.families.table import FAMILIES
from medkeys.formats.writing import ENDINGS, check_output_name
from medkeys.library.inputs import Inputs, ReadingOptions
from medkeys.records import Task
from medkeys.system.garbage import rare_collections
from medkeys.system.processes import cores
from medkeys.system.progress import track

if TYPE_CHECKING:
    from medkeys.models.saved import SavedModel
    from medkeys.models.tagger import Options
    from medkeys.models.workers import Job

logger = logging.getLogger(__name__)

_MAX_YEARS_NEWER = 5  # than nine in ten of a model's training records, before a warning
_MIN_BYTES_FOR_NUMBA = 100_000
_MIN_BYTES_FOR_WORKERS = 2_000_000  # about a thousand abstracts


@click.command()
@click.argument("files", nargs=-1, metavar="FILE...")
@click.option(
    "--model",
    "folders",
    multiple=True,
    metavar="PATH|URL",
    help="A model folder or archive; give one for each task. The default models unless told.",
)
@click.option(
    "-o",
    "--out",
    "--output",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Write to a .jsonl, .csv, .tsv, .xlsx, .parquet, .ris, .bib, .nbib or .xml file.",
)
@click.option(
    "--out-dir",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Write one output for each file. Run again, it goes on from the files that are not done.",
)
@click.option(
    "--format",
    "ending",
    type=click.Choice([ending[1:] for ending in ENDINGS]),
    help="Of the files in --out-dir; jsonl unless told.",
)
@click.option(
    "--scores", is_flag=True, help="Add columns of scores to a table. JSON and Parquet always have them."
)
@click.option(
    "--summary",
    is_flag=True,
    help="Print how many records have each heading and keyphrase: by NLM, by us, and in their text.",
)
@click.option(
    "--save-summary",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Write that summary to a .csv, .tsv or .xlsx file.",
)
@click.option(
    "--top", type=click.IntRange(0), default=15, metavar="N", help="Keyphrases to keep; 15 unless told."
)
@click.option("--limit", type=click.IntRange(0), metavar="N", help="The most headings to keep.")
@click.option(
    "--threshold",
    type=click.FloatRange(0, 1),
    metavar="SCORE",
    help="The lowest score to keep, in place of each model's own.",
)
@click.option(
    "--exclude",
    multiple=True,
    metavar="HEADING",
    help="Leave out a heading (Humans, D006801) or a subtree ('Neoplasms/*', C04). Can be repeated.",
)
@click.option("--absent", is_flag=True, help="Also suggest keyphrases that are not in the text.")
@click.option(
    "--jobs",
    type=click.IntRange(1, 256),
    metavar="N",
    help="Processes to tag with. One a core for large files, unless told.",
)
@click.option(
    "--device", default="cpu", envvar="MEDKEYS_DEVICE", help="Where a neural model runs, such as cuda."
)
@reading_options
@pubmed_options
def command(
    files: tuple[str, ...],
    folders: tuple[str, ...],
    out: Path | None,
    out_dir: Path | None,
    ending: str | None,
    scores: bool,
    summary: bool,
    save_summary: Path | None,
    jobs: int | None,
    device: str,
    reading: ReadingOptions,
    pmids: tuple[str, ...],
    fetch_abstracts: bool,
    **options: Any,
) -> None:
    """Give records their keyphrases and MeSH headings.

    FILE is anything that `medkeys read` accepts, a folder, or - for standard input. Prints a table on a
    terminal, and JSON Lines in a pipe.
    """
    # NumPy's threads would spin as it starts, and no product here is large enough for them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    context = click.get_current_context()
    context.with_resource(rare_collections())
    context.call_on_close(gc.freeze)  # or else a last collection would search every module and model

    from medkeys.arrays.compiler import prefer_references
    from medkeys.cli.outputs import open_output, renderer, write_summary
    from medkeys.models.counts import TagCounts
    from medkeys.models.workers import Job, tagging

    out = None if out == Path("-") else out
    inputs = Inputs(files, reading, pmids=pmids, fetch_abstracts=fetch_abstracts, announce=True)
    prefer_references(inputs.size < _MIN_BYTES_FOR_NUMBA)
    if out_dir:
        from medkeys.cli.output_folder import OutputFolder

        _refuse_beside_out_dir("out", "summary", "save_summary", "pmids", "fetch_abstracts")
        ending = f".{ending or 'jsonl'}"
        check_output_name(out_dir / f"*{ending}", scores)
        job = Job(folders, device, cast("Options", options), renderer(ending))
        _warn_of_idle_options(job.tagger.models)
        folder = OutputFolder(out_dir, ending, job, reading, scores)
        _warn_of_age(job.tagger.models.values(), folder.fill(files, jobs or _default_jobs(inputs, job)))
        return
    if ending:
        raise click.UsageError("--format is for --out-dir. With -o, the file's ending gives the format.")
    if out:
        inputs.protect(out)
    if save_summary:
        _check_summary_name(save_summary, inputs, out)
    years = Counter[int | None]()
    counts = TagCounts() if summary or save_summary else None
    with open_output(out, counts, scores) as output:
        job = Job(folders, device, cast("Options", options), output.render)
        with tagging(job, inputs.once(), jobs or _default_jobs(inputs, job)) as tagged:
            _warn_of_idle_options(job.tagger.models)
            fills_terminal = sys.stdout.isatty() and not (out or counts)
            for record, rendered in tagged if fills_terminal else track(tagged, "Tagging records"):
                output.write(record, rendered)
                years[record.year] += 1
    if out:
        logger.info(f"Wrote {years.total():,} record{'s' * (years.total() != 1)} to {out}")
    if counts:
        models = job.tagger.models
        write_summary(counts.summary((models.get("mesh") or models["keyphrases"]).vocabulary), save_summary)
    if save_summary:
        logger.info(f"Wrote the summary to {save_summary}")
    _warn_of_age(job.tagger.models.values(), years)
    inputs.finish()


def _refuse_beside_out_dir(*names: str) -> None:
    context = click.get_current_context()
    for option in context.command.params:
        if option.name in names and context.params[option.name]:
            raise click.UsageError(f"{option.opts[0]} cannot be used with --out-dir.")


def _default_jobs(inputs: Inputs, job: "Job[Any]") -> int:
    """PyTorch uses every core by itself."""
    return cores() if inputs.size >= _MIN_BYTES_FOR_WORKERS and not _has_neural(job.tagger.models) else 1


def _has_neural(models: "Mapping[Task, SavedModel]") -> bool:
    return any(FAMILIES[each.manifest.family].extra == "neural" for each in models.values())


def _check_summary_name(path: Path, inputs: Inputs, out: Path | None) -> None:
    from medkeys.formats.writers.spreadsheets import check_table_name

    check_table_name(path)
    inputs.protect(path, rewrites_records=False)
    if out and out.resolve() == path.resolve():
        raise click.UsageError("The summary would replace the results. Give the two files different names.")


def _warn_of_idle_options(models: "Mapping[Task, SavedModel]") -> None:
    """A script may give the same options to any models, so one that these cannot use is no error."""
    lacking = {
        "top": "keyphrases" not in models and "keyphrase",
        "absent": "keyphrases" not in models and "keyphrase",
        "limit": "mesh" not in models and "MeSH",
        "device": not _has_neural(models) and "neural",
    }
    for name, kind in lacking.items():
        if kind and click.get_current_context().get_parameter_source(name) is ParameterSource.COMMANDLINE:
            logger.warning(f"--{name} has no effect, since there is no {kind} model.")


def _warn_of_age(models: Iterable["SavedModel"], years: Counter[int | None]) -> None:
    from medkeys.models.updating import update_command

    for saved in models:
        manifest = saved.manifest
        if (last := manifest.data.bulk_year) is None:
            continue
        if newer := sum(count for year, count in years.items() if year and year > last + _MAX_YEARS_NEWER):
            logger.warning(
                f"Warning: {manifest.name} learnt mostly from records up to {last}, and {newer:,} of these "
                f"{'is' if newer == 1 else 'are'} much newer.\n"
                f"It may miss today's terms. `{update_command(saved)}` learns them."
            )
