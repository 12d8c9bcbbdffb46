from annotate.siglip.store import DOWNLOADING
from webapp.cli.progress import progress_bar


def test_a_download_is_counted_in_megabytes(capsys):
    with progress_bar() as report:
        report(DOWNLOADING, 40_200_000, 812_672_320)
    assert capsys.readouterr().err == "Downloading the model, MB 40/812\n"
