"""`medkeys read`: the records in files, as JSON Lines."""

import sys

import click

from medkeys.cli.options import pubmed_options, reading_options, reviewed_option
from medkeys.library.inputs import Inputs, ReadingOptions
from medkeys.system.garbage import rare_collections


@click.command()
@click.argument("files", nargs=-1, metavar="FILE...")
@reviewed_option
@reading_options
@pubmed_options
@rare_collections()
def command(
    files: tuple[str, ...],
    reviewed: bool,
    reading: ReadingOptions,
    pmids: tuple[str, ...],
    fetch_abstracts: bool,
) -> None:
    """Print the records in files as JSON Lines.

    Reads PubMed's formats, RIS, BibTeX, EndNote's formats, the text exports of other databases, CSV, TSV,
    .xlsx, Parquet, JSON, JATS and plain text, also gzipped or zipped, and tells them apart by content.
    FILE can be a folder, or - for standard input.
    """
    # PYTHONUNBUFFERED, which containers often set, would cost a system call a record.
    sys.stdout.reconfigure(write_through=False)  # type: ignore[union-attr]
    from medkeys.formats.writing import json_line

    inputs = Inputs(files, reading, reviewed=reviewed, pmids=pmids, fetch_abstracts=fetch_abstracts)
    for entry in inputs.entries():
        sys.stdout.write(json_line(entry.to_dict()))
    sys.stdout.flush()
    inputs.finish()
