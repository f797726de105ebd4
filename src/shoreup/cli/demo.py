"""`shoreup demo`."""

from pathlib import Path

import click

from shoreup.cli.common import PATH, next_step, print_table, say


@click.command()
@click.argument("folder", metavar="[DIR]", type=PATH, default="shoreup-demo")
def demo(folder: Path) -> None:
    """Run the whole loop on digits, in a few seconds.

    A model of printed digits meets handwritten ones, and a simulated annotator answers its questions. It needs no
    download, and leaves a project in DIR (shoreup-demo) to go on with. If that is taken, it picks another name.
    """
    say("A model that has seen only printed digits is put to work on handwritten ones.\n")
    from shoreup.demo import loop

    folder = loop.free_folder(folder)
    run = loop.Demo.create(folder)
    printed, written = run.project.target.settings.source_size, len(run.project.target)
    say(f"1. Made the project {folder}: {printed:,} printed digits, and {written:,} handwritten ones.")
    focus = run.fix_weakest()
    say(f"2. With no labels, the diagnosis estimated which classes are weakest: {', '.join(focus)}.")
    say(f"3. A simulated annotator answered {loop.BATCHES} batches of {loop.BATCH_SIZE} yes/no questions about them.")
    held_out = sum(1 for _ in run.held_out.glob("*/*.png"))
    say(f"4. F1 on {held_out:,} handwritten digits that were kept out of the project:\n")
    header = ["Class", "Before", "Random questions", "shoreup's questions"]
    rows = [(row.name, f"{row.before:.0%}", f"{row.random:.0%}", f"{row.after:.0%}") for row in run.scores(focus)]
    print_table(header, rows, right=header[1:])
    say(f"\nRandom is the same model with as many questions about random items (mean of {loop.RANDOM_RUNS} runs).\n")
    run.answer(run.project.audit(loop.AUDIT_SIZE).questions)
    report = run.project.report()
    report.save(page := folder / "report.html")
    say(f"5. Real users have no such test set, so an audit asked for {report.facts.audit_answers} reserved digits.")
    say(f"   {' '.join(report.headline)}")
    say(f"   Open the report: {page}\n")
    next_step("answer some questions yourself", "label", folder)
