"""Videos: actions as queries, the moment in a film, frames as examples, speed, memory, and device files.

Every other action, in alphabetical order, is a development query. Settings are tuned on those alone.
The films are joined from the clips, and each holds one clip of every action. An example is missed most often
in a large film without keyframes at its cuts, where a short clip can get no frame.
"""

import json
import multiprocessing
import os
import resource
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from fractions import Fraction
from itertools import islice
from pathlib import Path

import av
import numpy as np

from annotate.arrays import Array
from annotate.tables import read_table
from benchmarks.support import arguments, average_precision_of_hits, print_table
from indexer.files.thumbnails import encode_jpeg
from indexer.library import Library
from indexer.records import IndexOptions

OPTIONS = IndexOptions(jobs=1, text="none")
EXAMPLES_A_CLIP = 3
FILMS = {
    "as x264 chooses": ((426, 240), 15, {}),
    "a keyframe every 250 frames": ((426, 240), 15, {"x264-params": "scenecut=0"}),
    "720p, as x264 chooses": ((1280, 720), 15, {}),
    "720p, a keyframe every 250 frames": ((1280, 720), 15, {"x264-params": "scenecut=0"}),
}
"""By how it is encoded: size, frames a second, and x264's options. Frames of 720p are not all decoded."""
SPEED_CLIPS, SPEED_COPIES = 5, 8
SPEED_FILMS = {
    "1080p as a phone writes it, 17 Mbit/s": {"g": "30", "bf": "0", "b": "17M", "x264-params": "scenecut=0"},
    "1080p as x264 chooses": {},
}

Shots = list[tuple[str, float, float]]
"""Each action, with its first second and its end."""


def read_actions(folder: Path) -> dict[str, list[Path]]:
    clips = defaultdict(list)
    for row in read_table(folder / "actions.csv", ["path", "action"]):
        clips[row["action"]].append(folder / row["path"])
    return dict(sorted(clips.items()))


def halves(actions: Mapping[str, object], wanted: Sequence[str]) -> dict[str, list[str]]:
    return {name: list(actions)[("development", "test").index(name) :: 2] for name in wanted}


def join(
    path: Path, clips: Mapping[str, Path], size: tuple[int, int], rate: int, options: Mapping[str, str]
) -> Shots:
    """The film is made once, and kept with its shots."""
    if not (table := path.with_suffix(".shots")).exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        shots, number = [], 0
        with av.open(path, "w") as film:
            stream = film.add_stream("libx264", rate, {"preset": "veryfast", **options})
            stream.codec_context.width, stream.codec_context.height = size
            for action, clip in clips.items():
                first = number
                with av.open(clip) as source:
                    for frame in source.decode(video=0):
                        scaled = frame.reformat(*size, "yuv420p")
                        scaled.pts, scaled.time_base, scaled.pict_type = number, Fraction(1, rate), 0
                        film.mux(stream.encode(scaled))
                        number += 1
                shots.append((action, first / rate, number / rate))
            film.mux(stream.encode(None))
        table.write_text(json.dumps(shots))
    return [tuple(shot) for shot in json.loads(table.read_text())]


def indexed(home: Path, *folders: Path) -> closing[Library]:
    library = Library(home)
    library.index(folders, OPTIONS)
    return closing(library)


def action_rows(
    library: Library, actions: Mapping[str, list[Path]], wanted: Sequence[str]
) -> Iterator[list[object]]:
    for half, names in halves(actions, wanted).items():
        ranked, by_hits, counts = [], [], np.zeros(3)
        for name in names:
            hits = library.search(name, limit=1000, guesses=True).hits
            right = np.array([Path(hit.photo.path) in actions[name] for hit in hits], bool)
            is_hit = np.array([not hit.guess for hit in hits], bool)
            ranked.append(average_precision_of_hits(right, len(actions[name])))
            by_hits.append(average_precision_of_hits(right[is_hit], len(actions[name])))
            counts += (right & is_hit).sum(), is_hit.sum(), len(actions[name])
        yield [half, np.mean(ranked), np.mean(by_hits), counts[0] / max(counts[1], 1), counts[0] / counts[2]]


def report_actions(data: Path, work: Path, wanted: Sequence[str]) -> None:
    with indexed(work / "clips", data / "clips") as library:
        header = ["queries", "mean AP", "mean AP of hits alone", "precision", "recall"]
        print_table(header, action_rows(library, read_actions(data), wanted))
        frames = [len(library.store.seconds(each)) for each in library.photos.ids()]
        print(f"Frames a clip: {np.mean(frames):.1f}\n")


def example_frames(film: Path, shots: Shots) -> Iterator[tuple[bytes, float, float]]:
    """Random frames of each shot, as JPEGs, with the shot's start and end."""
    random = np.random.default_rng(0)
    wanted = sorted(
        (at, start, end) for _, start, end in shots for at in random.uniform(start, end, EXAMPLES_A_CLIP)
    )
    with av.open(film) as source:
        lasts = 1 / float(source.streams.video[0].average_rate)
        for frame in source.decode(video=0):
            while wanted and wanted[0][0] < frame.time + lasts:
                yield encode_jpeg(frame.to_ndarray(format="rgb24"), 90), *wanted.pop(0)[1:]


def report_films(data: Path, work: Path, wanted: Sequence[str]) -> None:
    """Four films share a library, so an example must also find the right one."""
    actions, films = read_actions(data), {}
    for number, (name, encoding) in enumerate(FILMS.items()):
        order = np.random.default_rng(number).permutation(list(actions)).tolist()
        path = work / "films" / f"{number}.mp4"
        films[name] = path, join(path, {action: actions[action][number] for action in order}, *encoding)
    rows = []
    with indexed(work / "film-library", work / "films") as library:
        for name, (path, shots) in films.items():
            film = library.photos.find(path)
            for half, names in halves(actions, wanted).items():
                own, moments, hits = [shot for shot in shots if shot[0] in names], [], []
                for action, start, end in own:
                    hit = next(
                        each for each in library.search(action, guesses=True).hits if each.photo.id == film.id
                    )
                    moments.append(hit.at is not None and start <= hit.at < end)
                    hits.append(not hit.guess)
                examples = []
                for jpeg, start, end in example_frames(path, own):
                    best = library.examples.similar(jpeg, limit=1).hits[0]
                    examples.append(best.photo.id == film.id and start <= best.at < end)
                frames = len(library.store.seconds(film.id))
                rows.append([name, frames, half, np.mean(moments), np.mean(hits), np.mean(examples)])
    print_table(
        ["film", "frames", "queries", "`at` in the right clip", "a hit", "example: right film and shot"], rows
    )


def report_length(data: Path, work: Path, wanted: Sequence[str]) -> None:
    """Beside the clips come two films of the other half's, which show no action that is asked for."""
    actions, rows = read_actions(data), []
    for half, names in halves(actions, wanted).items():
        others = [name for name in actions if name not in names]
        for number in range(2):
            clips = {f"{name} {n}": actions[name][n] for name in others for n in (number, number + 2)}
            join(work / f"besides-{half}" / f"{number}.mp4", clips, *FILMS["as x264 chooses"])
        with indexed(work / "clips", data / "clips") as library:
            library.index([work / f"besides-{half}"], OPTIONS)
            places, hits = [], []
            for name in names:
                for place, hit in enumerate(library.search(name, limit=1000, guesses=True).hits, 1):
                    if Path(hit.photo.path).is_relative_to(work):
                        places.append(place)
                        hits.append(not hit.guess)
            rows.append([half, np.median(places), np.mean(np.array(places) <= 4), np.mean(hits)])
            library.remove_folder(work / f"besides-{half}")
    print_table(["queries", "median place of such a film, of 82", "among the first 4", "a hit"], rows)


def _clock() -> Array:
    """Wall-clock seconds, and processor seconds with those of workers that have ended."""
    return np.array([time.perf_counter(), sum(os.times()[:4])])


def _decode_all(path: Path) -> Array:
    start = _clock()
    with av.open(path) as source:
        source.streams.video[0].codec_context.thread_count = 1
        for _ in source.decode(video=0):
            pass
    return _clock() - start


def _index(folder: Path, options: IndexOptions) -> Array:
    with tempfile.TemporaryDirectory() as home, closing(Library(home)) as library:
        start = _clock()
        library.index([folder], options)
        return _clock() - start


def report_speed(data: Path, work: Path, wanted: Sequence[str]) -> None:
    """One worker against one decoding thread, into a new library, with start-up, tagging and learning."""
    actions, rows = read_actions(data), []
    for number, (name, options) in enumerate(SPEED_FILMS.items()):
        paths = [work / f"speed-{number}" / f"{n}.mp4" for n in range(SPEED_COPIES)]
        join(
            paths[0],
            {action: own[0] for action, own in islice(actions.items(), SPEED_CLIPS)},
            (1920, 1080),
            30,
            options,
        )
        for n, path in enumerate(paths[1:]):  # with other bytes, each is another video
            path.write_bytes(paths[0].read_bytes() + (8 + n).to_bytes(4) + b"free" + bytes(n))
        decoding = SPEED_COPIES * _decode_all(paths[0])
        for text in ("none", "likely"):
            indexing = _index(paths[0].parent, IndexOptions(jobs=1, text=text))
            rows.append([name, text, *decoding, *indexing, *(decoding / indexing)])
    times = [
        f"{what}, {clock}" for what in ("decoding", "indexing", "ratio") for clock in ("wall", "processor")
    ]
    print_table(["eight films of half a minute", "--text", *times], rows)


def _peak_of_indexing(folder: Path) -> tuple[float, float]:
    seconds = _index(folder, OPTIONS)[1]
    return seconds, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024


def report_size(data: Path, work: Path, wanted: Sequence[str]) -> None:
    """The first film of `speed`, and the same repeated until it has 4 GB, which is then deleted.

    The repeats cost no run of the model, so a varied film of that size takes longer.
    """
    short, rows = work / "speed-0" / "0.mp4", []
    for repeats in (1, -(-4 * 10**9 // short.stat().st_size)):
        with tempfile.TemporaryDirectory(dir=work) as folder:
            with av.open(path := Path(folder) / "film.mp4", "w") as film, av.open(short) as source:
                stream = film.add_stream_from_template(original := source.streams.video[0])
                for repeat in range(repeats):
                    source.seek(0)
                    for packet in (each for each in source.demux(original) if each.size):
                        packet.pts, packet.dts = (
                            each + repeat * original.duration for each in (packet.pts, packet.dts)
                        )
                        packet.stream = stream
                        film.mux(packet)
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
                rows.append(
                    [
                        round(path.stat().st_size / 1e6),
                        *fresh.submit(_peak_of_indexing, Path(folder)).result(),
                    ]
                )
    print_table(["MB", "processor seconds", "worker's peak, MiB"], rows)


def report_devices(data: Path, work: Path, wanted: Sequence[str]) -> None:
    """Beside ExifTool's reading. A Live Photo's clip is no photo of its own."""
    with indexed(work / "devices", data / "devices") as library:
        photos = {Path(photo.path).name: photo for photo in library.photos.many(library.photos.ids())}
    rows = []
    for said in json.loads((data / "devices.json").read_text()):
        if photo := photos.get(said["SourceFile"]):
            size = (said["ImageWidth"], said["ImageHeight"])[
                :: -1 if said.get("Rotation") in (90, 270) else 1
            ]
            date = next(
                said[name] for name in ("CreationDate", "DateTimeOriginal", "CreateDate") if name in said
            )
            position = photo.metadata.latitude, photo.metadata.longitude
            pairs = [
                ((photo.width, photo.height), size),
                (photo.taken, date),
                (position, (said.get("GPSLatitude"), said.get("GPSLongitude"))),
                ("live" if photo.live else photo.duration, said.get("Duration")),
            ]
            rows.append([said["SourceFile"], *(f"{ours} / {theirs}" for ours, theirs in pairs)])
    print_table(["file", "size", "date", "position", "duration"], rows)


REPORTS = {
    "actions": report_actions,
    "films": report_films,
    "length": report_length,
    "devices": report_devices,
    "speed": report_speed,
    "size": report_size,
}


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--work", type=Path, help="keeps the films and libraries for the next run")
    parser.add_argument("--only", nargs="+", choices=REPORTS, default=REPORTS)
    parser.add_argument(
        "--queries", nargs="+", choices=("development", "test"), default=("development", "test")
    )
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        for name in options.only:
            print(f"{name}\n")
            REPORTS[name](
                options.data.resolve() / "video", (options.work or Path(temporary)).resolve(), options.queries
            )


if __name__ == "__main__":
    main()
