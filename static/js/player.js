// Plays a video from a moment, or a Live Photo's clip. The server converts what this browser cannot play.
import { on, onShortcut } from "./events.js";
import { Streaming } from "./streaming.js";

const TYPE_OF_CODEC = {
  h264: 'video/mp4; codecs="avc1.640028"',
  hevc: 'video/mp4; codecs="hvc1.2.4.L123.B0"',
  av1: 'video/mp4; codecs="av01.0.08M.10"',
  vp9: 'video/webm; codecs="vp9"',
  vp8: 'video/webm; codecs="vp8"',
  aac: 'audio/mp4; codecs="mp4a.40.2"',
  mp3: "audio/mpeg",
  opus: 'audio/mp4; codecs="opus"',
  vorbis: 'audio/webm; codecs="vorbis"',
};
const POLL_MS = 400;

class VideoPlayer extends HTMLElement {
  #leaving = new AbortController();
  #converts = false;
  #streams = "MediaSource" in window;
  #streaming = null;
  #loading = null;

  get video() {
    return this.querySelector("video");
  }

  connectedCallback() {
    const { video } = this;
    this.#unload();
    video.preload = "auto";
    video.addEventListener("error", () => this.#fallBack());
    // A browser that knows the sound's codec and not the picture's reports no error.
    video.addEventListener("loadedmetadata", () => video.videoWidth || this.#fallBack());
    if (this.matches(".live")) video.addEventListener("ended", () => (video.hidden = true));
    else this.playFrom(Number(this.dataset.start));
  }

  disconnectedCallback() {
    this.#leaving.abort();
    this.#streaming?.stop();
    this.#unload();
  }

  #unload() {
    this.video.removeAttribute("src");
    this.video.load(); // or it would go on downloading
  }

  async playFrom(second) {
    const { video } = this;
    this.dataset.start = second;
    this.#loading ??= this.#load();
    if (!(await this.#loading)) return;
    if (!video.readyState) await new Promise((resolve) => video.addEventListener("loadedmetadata", resolve, { once: true }));
    video.currentTime = Number(this.dataset.start);
    video.hidden = false;
    video.play().catch((error) => {
      if (error.name !== "NotAllowedError") return;
      video.muted = true; // a page that nobody has touched may play only without sound
      video.play().catch(() => {});
    });
  }

  /** Resolves to whether the video has a source. */
  async #load() {
    const url = new URL(this.dataset.source, location);
    const codecs = Object.keys(TYPE_OF_CODEC).filter((codec) => this.video.canPlayType(TYPE_OF_CODEC[codec]));
    url.searchParams.set("codecs", codecs.join());
    if (this.#converts) url.searchParams.set("convert", "true");
    if (this.#streams) url.searchParams.set("streams", "true");
    const request = { headers: { Range: "bytes=0-0" }, cache: "no-store", signal: this.#leaving.signal };
    try {
      let response;
      while ((response = await fetch(url, request)).status === 202) {
        const { done, stream } = await response.json();
        this.#say("Preparing the video for this browser", done);
        if (stream) return this.#stream(url, stream);
        await new Promise((resolve) => setTimeout(resolve, POLL_MS));
      }
      if (response.ok) this.video.src = url;
      this.#say(response.ok ? "" : await reasonOf(response));
      if (response.ok) return true;
    } catch {
      this.#say("The server cannot be reached.");
    }
    this.#loading = null;
    return false;
  }

  #stream(url, stream) {
    const streaming = (this.#streaming = new Streaming(this.video, url, () => this.#fallBack()));
    this.video.addEventListener("loadeddata", () => this.#streaming && this.#say(""), { once: true });
    streaming.open(stream, Number(this.dataset.start)).catch(streaming.failed);
    return true;
  }

  /** From the file as it is to a stream, and from that to a whole conversion. */
  #fallBack() {
    const { video } = this;
    if (!this.isConnected) return;
    const second = video.currentTime || Number(this.dataset.start);
    if (this.#streaming) {
      this.#streaming.stop();
      this.#unload();
      [this.#streaming, this.#streams] = [null, false];
    } else if (video.error?.code === MediaError.MEDIA_ERR_NETWORK) return this.#say("The connection to the server was lost.");
    else if (this.#converts) return this.#say("This browser cannot play the video. It can still be downloaded.");
    this.#converts = true;
    this.#loading = null;
    this.playFrom(second);
  }

  #say(text, done) {
    const [note, bar] = [this.querySelector(".preparing"), this.querySelector("progress")];
    note.hidden = !text;
    if (note.firstChild.textContent !== text) note.firstChild.textContent = text;
    bar.hidden = done === undefined;
    if (done) bar.value = done;
  }
}

async function reasonOf(response) {
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  return page.querySelector("#error")?.textContent ?? "The video cannot be played.";
}

customElements.define("video-player", VideoPlayer);

const shown = () => document.querySelector("video-player");

on("click", ".viewer [data-at]", (event, moment) => {
  event.preventDefault();
  shown().playFrom(Number(moment.dataset.at));
});
on("click", ".play-live", () => shown().playFrom(0));

// A search by a video looks for the frame that is on show.
on("click", "#like-it", (event, link) => {
  const video = document.querySelector(".player:not(.live) > video");
  if (!video?.readyState) return;
  const url = new URL(link.href);
  url.searchParams.set("second", video.currentTime.toFixed(2));
  link.href = url;
});

onShortcut((event) => {
  if (event.key !== " " || !shown() || event.target.matches("video, button, summary, input")) return;
  event.preventDefault();
  const { video } = shown();
  if (video.paused) shown().playFrom(video.ended ? 0 : video.currentTime);
  else video.pause();
});
