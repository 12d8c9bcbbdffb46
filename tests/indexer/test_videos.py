import shutil
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from annotate.pooling import agreed_moments, pooled, tags_of_video
from annotate.tag import Tag
from indexer.catalog.frames import Frame, frames_of, is_sound, join_frames
from indexer.files.decoding import decode
from indexer.jobs import intake
from indexer.learning.examples import LessonExamples
from indexer.records import IndexOptions
from indexer.search.subjects import is_activity
from indexer.workers import isolation
from indexer.workers.worker import Task, extra_seconds
from tests.conftest import SIFT
from tests.filming import difference, film, jpeg_of, save_live_photo, save_sound, save_video, shot
from tests.painting import save_photo

FILM = film()


@pytest.fixture
def indexed(filmed):
    return filmed


def names(results):
    return sorted(Path(hit.photo.path).name for hit in results.hits)


def test_a_video_is_one_photo_and_a_clip_is_none(library, photos):
    assert names(library.search("type:video")) == ["camcorder.mts", "film.mp4", "old.avi"]
    assert [hit.photo.live for hit in library.search("type:photo").hits] == [True, True]
    assert names(library.search("place:Tokyo")) == ["film.mp4"]
    found = library.photos.find(photos / "film.mp4")
    assert (found.kind, found.duration, found.width, found.height) == ("video", 6, 320, 240)
    assert library.check().problems == () and set(library.pending().values()) == {0}
    report = library.index()
    assert (report.added, report.unchanged, report.failed, report.skipped) == (0, 5, [], [])


@pytest.mark.parametrize("mode", ["auto", "object", "scene"])
def test_any_frame_finds_its_film_and_shot(library, mode):
    for number in (1, 27, 58):
        best = library.examples.similar(jpeg_of(FILM[number]), mode=mode).hits[0]
        assert Path(best.photo.path).name == "film.mp4" and best.at // 2 == number // 20
        shown = decode(library.pictures.thumbnail(best.photo.id, best.at)).pixels
        assert difference(shown, FILM[int(10 * best.at)]) < 10
    found = library.examples.correspondences(jpeg_of(FILM[58]), best.photo.id)
    assert found.verified and found.at // 2 == 2


def test_a_moment_of_a_video_serves_as_an_example_and_makes_no_copy(library, photos):
    video = library.photos.find(photos / "film.mp4")
    for number, second in enumerate(library.store.seconds(video.id)):
        (photos / f"still-{int(second // 2)}-{number}.jpg").write_bytes(
            library.pictures.thumbnail(video.id, second)
        )
    save_video(photos / "longer.mp4", [*FILM, *shot("kite", 40)])
    library.index()
    for second in (0.5, 3, 5.9):
        best = library.examples.similar(video.id, at=second, query="name:still").hits[0]
        assert Path(best.photo.path).name.startswith(f"still-{int(second // 2)}") and best.outline
    assert not any(copy.photo.kind == "video" for group in library.duplicates() for copy in group.copies)


def test_lost_thumbnails_and_damaged_records_are_made_again(library, photos):
    video = library.photos.find(photos / "film.mp4")
    before = [decode(library.pictures.thumbnail(video.id, at)).pixels for at in (None, 0, 5)]
    shutil.rmtree(library.thumbnails.folder)
    assert np.array_equal(
        [decode(library.pictures.thumbnail(video.id, at)).pixels for at in (None, 0, 5)], before
    )
    key = library.store.active["keypoints"]
    record = library.store.records(key, [video.id])[video.id]
    assert is_sound(record) and join_frames(frames_of(record), frames_of(record)[0].at) == record
    for place in (10, len(record) - 500, len(record) - 20, len(record) - 10, len(record) - 1):
        damaged = record[:place] + bytes([record[place] ^ 1]) + record[place + 1 :]
        assert not is_sound(damaged)
    library.store.put(video.id, {key: damaged})
    assert library.check(repair=True).repaired
    assert library.store.records(key, [video.id]) == {video.id: record}
    assert frames_of(b"a still's") == [Frame(None, b"a still's")]


def test_photos_come_first_and_bad_videos_stop_nothing(empty_library, tmp_path):
    folder = tmp_path / "mixed"
    save_photo(folder / "photo.jpg", mtime=1e9)
    whole = save_video(folder / "good.mkv", FILM).read_bytes()
    (folder / "half.mkv").write_bytes(whole[: len(whole) // 2])
    (folder / "list.mp4").write_text("ffconcat version 1.0\nfile good.mkv\n")
    (folder / "empty.mov").touch()
    save_sound(folder / "song.mp4")
    save_photo(folder / "b.jpg", "kite").rename(folder / "still.mp4")
    searchable = []

    def progress(stage, done, total):
        if stage == "Indexing videos" and not searchable:
            searchable.append(names(empty_library.search("")))

    report = empty_library.index([folder], SIFT, progress)
    assert searchable == [["photo.jpg"]]
    assert names(empty_library.search("type:video")) == ["good.mkv", "half.mkv"]
    assert names(empty_library.search("type:photo")) == ["photo.jpg", "still.mp4"]
    assert [(Path(each.path).name, "lacks its end" in each.reason) for each in report.notes] == [
        ("half.mkv", True)
    ]
    reasons = {Path(each.path).name: each.reason for each in report.failed}
    assert len(reasons) == 3 and "not a video" in reasons["list.mp4"] and "sound" in reasons["song.mp4"]


def test_what_people_entered_follows_a_video_through_export_and_import(
    library, empty_library, photos, tmp_path
):
    video = library.photos.find(photos / "film.mp4")
    library.corrections.set("premiere", [video.id], True)
    library.exchange.export(tmp_path / "entered.jsonl")
    empty_library.exchange.import_file(tmp_path / "entered.jsonl")
    empty_library.index([photos], SIFT)
    (hit,) = empty_library.search("tag:premiere type:video").hits
    assert hit.photo.duration == 6 and empty_library.store.seconds(hit.photo.id) == library.store.seconds(
        video.id
    )


def test_a_hidden_video_stays_hidden_when_it_is_trimmed(library, empty_library, photos, tmp_path):
    library.corrections.hide_photos([library.photos.find(photos / "film.mp4").id])
    library.exchange.export(tmp_path / "entered.jsonl")
    for name in "old.avi", "camcorder.mts", "IMG_1.jpg", "IMG_1.MOV", "motion.jpg":
        (photos / name).unlink()
    cover = library.store.seconds(library.photos.hidden_ids()[0])[0]
    save_video(photos / "film.mp4", FILM[45:] if cover < 4 else FILM[:15])
    library.index()
    assert library.photos.find(photos / "film.mp4").hidden
    empty_library.index([photos], SIFT)
    empty_library.exchange.import_file(tmp_path / "entered.jsonl")
    assert empty_library.photos.find(photos / "film.mp4").hidden


def test_large_videos_of_one_size_are_hashed_only_if_they_may_be_copies(library, photos, monkeypatch):
    monkeypatch.setattr(intake, "WHOLE_FILE_BYTES", 1000)
    hashed, content = [], intake.Intake._content
    monkeypatch.setattr(
        intake.Intake,
        "_content",
        lambda self, found, *how: (how or hashed.append(Path(found.path).name), content(self, found, *how))[
            1
        ],
    )
    size = (photos / "old.avi").stat().st_size
    for seed in (41, 42):
        path = save_video(photos / f"part-{seed}.mkv", shot(seed=seed))
        path.write_bytes(path.read_bytes().ljust(size, b"\0"))
    shutil.copy2(path, photos / "same.mkv")
    (photos / "old.avi").rename(photos / "moved.avi")
    report = library.index()
    assert (report.added, report.moved) == (3, 1) and sorted(hashed) == ["moved.avi", "same.mkv"]
    assert len(library.photos.find(path).paths) == 2


def test_a_video_has_longer_than_a_photo_before_it_counts_as_hung(monkeypatch):
    class SlowPool:
        size, batch = 1, 8

        def submit(self, work, tasks):
            self.polls = 0
            return self

        def result(self, timeout):
            self.polls += 1
            if self.polls * timeout < 2 * isolation.HANG_SECONDS:
                raise TimeoutError
            return ["done"]

        def restart(self):
            pass

    photo, video = Task("a.jpg", ()), Task("a.mp4", (), video_bytes=4 * 2**30)
    outcomes = [
        next(isolation.run_isolated(SlowPool(), list, [each], time.time, extra_seconds))
        for each in (photo, video)
    ]
    assert "took over" in outcomes[0].reason and outcomes[1] == "done"


def test_a_clip_finds_its_still_by_identifier_or_by_name(library, photos):
    save_live_photo(photos, "2024-01-01", "renamed.mov", "EF-34-GH", seed=8)
    save_live_photo(photos, "IMG_2", "IMG_2.mp4", None, seed=9)
    save_live_photo(photos, "IMG_3", "other.mov", "IJ-56-KL", seed=10)[1].unlink()
    save_live_photo(photos, "gone", "IMG_3.mov", "MN-78-OP", seed=11)[0].unlink()
    save_photo(photos / "long.jpg", seed=12)
    save_video(photos / "long.mp4", shot(seed=12, seconds=7))
    save_photo(photos / "IMG_4.jpg", seed=13, taken="2011:01:01 12:00:00")
    save_video(photos / "IMG_4.mp4", shot(seed=13), tags={"creation_time": "2020-01-01T12:00:00Z"})
    library.index()
    everything = [hit.photo for hit in library.search("").hits]
    live = {Path(photo.path).name for photo in everything if photo.live}
    assert live == {"IMG_1.jpg", "motion.jpg", "2024-01-01.jpg", "IMG_2.jpg"}
    assert {"IMG_3.mov", "long.mp4", "IMG_4.mp4"} < {Path(photo.path).name for photo in everything}
    assert len(everything) == 5 + 8


def test_a_clip_is_a_video_while_its_still_is_away_unless_that_is_hidden(library, photos, tmp_path):
    still, away = photos / "IMG_1.jpg", tmp_path / "away.jpg"
    still.rename(away)
    library.index()
    assert names(library.search("name:IMG_1")) == ["IMG_1.MOV"]
    away.rename(still)
    library.index()
    assert names(library.search("name:IMG_1")) == ["IMG_1.jpg"] and library.photos.find(still).live
    library.corrections.hide_photos([library.photos.find(still).id])
    still.unlink()
    for _ in range(2):
        library.index()
        assert names(library.search("name:IMG_1")) == []


def test_a_hidden_stills_clip_stays_out_of_sight_wherever_it_goes(library, photos):
    library.corrections.hide_photos([library.photos.find(photos / "IMG_1.MOV").id])
    assert library.photos.find(photos / "IMG_1.jpg").hidden
    (photos / "IMG_1.jpg").unlink()
    library.index()
    (photos / "clips").mkdir()
    shutil.copyfile(photos / "IMG_1.MOV", photos / "clips" / "IMG_1.MOV")
    (photos / "IMG_1.MOV").rename(photos / "renamed.mov")
    library.index()
    assert names(library.search("type:video")) == ["camcorder.mts", "film.mp4", "old.avi"]


def test_more_frames_of_the_same_add_nothing_and_one_of_many_counts_for_less():
    assert pooled(np.array([2.0])) == pytest.approx(pooled(np.full(50, 2.0)))
    clear, faint = (pooled(np.array([best, *[-9.0] * 49])) for best in (2, 0.3))
    assert faint < 0 < clear < pooled(np.array([0.3]))
    box = (0, 0, 1, 1)
    frames = {1.0: [Tag("dog", 0.8, "text")], 2.0: [], 3.0: [Tag("dog", 0.9, "region", box, (1,))]}
    (tag,) = tags_of_video(frames)
    assert (tag.moments, tag.box, tag.regions) == ((3, 1), box, ()) and 0.8 < tag.score < 0.9
    assert agreed_moments([[1.0, 2.0, 3.0], [], [4.0, 3.0]]) == (3,)


def test_words_tags_lessons_and_text_all_find_the_moment(empty_library, tmp_path):
    def shape(name, colour, left=0):
        image = Image.new("RGB", (320, 240), "white")
        draw = ImageDraw.Draw(image)
        if name == "circle":
            draw.ellipse((70 + left, 30, 250 + left, 210), colour)
        elif name == "triangle":
            draw.polygon([(160 + left, 20), (50 + left, 220), (270 + left, 220)], colour)
        else:
            draw.rectangle((0, 0, 320, 240), "navy")
            draw.text((30, 90), name, colour, ImageFont.load_default(44))
        return np.array(image)

    library, folder = empty_library, tmp_path / "shapes"
    scenes = [shape("circle", "red"), shape("HARBOUR 17", "white"), shape("triangle", "green")]
    video = save_video(folder / "film.mp4", [scene for scene in scenes for _ in range(20)])
    for number in range(3):
        (folder / f"yes-{number}.jpg").write_bytes(jpeg_of(shape("triangle", "green", 10 * number)))
        (folder / f"no-{number}.jpg").write_bytes(jpeg_of(shape("circle", "blue", 10 * number)))
    library.index([folder], IndexOptions(jobs=1))

    def shot_of(query):
        (hit,) = library.search(f"{query} type:video", guesses=True).hits
        assert hit.photo.path == str(video)
        return hit.at // 2, hit.guess

    assert shot_of("red circle")[0] == 0 and shot_of("green triangle")[0] == 2
    assert shot_of("text:harbour") == (1, False)
    yes, no = (
        [library.photos.find(folder / f"{kind}-{n}.jpg").id for n in range(3)] for kind in ("yes", "no")
    )
    (found,) = library.teaching.preview("", LessonExamples(tuple(yes), tuple(no))).found
    assert found.at // 2 == 2
    lesson = library.teaching.preview("", LessonExamples((found.photo.id, yes[0]), tuple(no[:1])))
    assert {hit.photo.id for hit in lesson.found} == set(yes[1:])
    library.teaching.save("my mark", LessonExamples(tuple(yes), tuple(no)))
    assert shot_of('tag:"my mark"') == (2, False)


def test_a_caption_and_a_slide_are_read_in_a_large_video(empty_library, tmp_path):
    captioned = Image.fromarray(FILM[0]).resize((1920, 1080))
    font = ImageFont.load_default(36)
    ImageDraw.Draw(captioned).text(
        (700, 960), "The ferry leaves at noon", "white", font, stroke_width=3, stroke_fill="black"
    )
    slide = Image.new("RGB", captioned.size, "white")
    ImageDraw.Draw(slide).text((200, 200), "Quarterly results\nHarbour traffic doubled", "black", font)
    save_video(
        tmp_path / "talk" / "talk.mp4", [np.array(each) for each in (captioned, slide) for _ in range(20)]
    )
    empty_library.index([tmp_path / "talk"], IndexOptions(jobs=1))
    for number, word in enumerate(("ferry", "quarterly")):
        (hit,) = empty_library.search(f"text:{word}").hits
        assert hit.at // 2 == number


def test_asking_for_all_text_later_reads_a_video_again_and_loses_none(empty_library, tmp_path, monkeypatch):
    monkeypatch.setattr("indexer.analysers.text.GLANCED_FRAME_PIXELS", 128 * 72)
    slide = Image.new("RGB", (640, 360), "white")
    ImageDraw.Draw(slide).text((40, 40), "Quarterly", "black", ImageFont.load_default(110))
    ImageDraw.Draw(slide).text((40, 280), "Harbour traffic doubled", "black", ImageFont.load_default(14))
    library, folder = empty_library, save_video(tmp_path / "talk" / "talk.mp4", [np.array(slide)] * 2).parent

    def found_after(scope):
        stages = []
        library.index([], IndexOptions(jobs=1, text=scope), lambda stage, *_: stages.append(stage))
        return [library.search(f"text:{word}").total for word in ("quarterly", "harbour")], stages

    library.index([folder], IndexOptions(jobs=1))
    away = folder.rename(tmp_path / "away")
    assert found_after("all")[0] == found_after("none")[0] == [1, 0]
    away.rename(folder)
    found, stages = found_after("all")
    assert found == [1, 1] and "Reading text" in stages and "Reading text" not in found_after("all")[1]


def test_what_someone_does_is_told_from_a_name():
    is_thing = {"parking meter", "eating", "carrots"}.__contains__
    for phrase in ("chopping wood", "a man running", "eating carrots"):
        assert is_activity(phrase, is_thing)
    for phrase in ("running", "tall building", "red parking meter", "king penguin", "wedding cake"):
        assert not is_activity(phrase, is_thing)
