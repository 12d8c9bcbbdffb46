// Plays a video while the server converts it, from any second. A stream is a growing file of MP4 fragments.

const AHEAD = 60; // seconds that are fetched before they are due
const REACH = 3; // a seek this little past what has come waits for it
const POLL_MS = 250;
const IDLE_MS = 1000;

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const next = (target, type) => new Promise((resolve) => target.addEventListener(type, resolve, { once: true }));

export class Streaming {
  #media = new MediaSource();
  #buffer;
  #start = 0;
  #following = new AbortController();
  #stopped = false;

  /** `failed` is called if this way does not work. */
  constructor(video, url, failed) {
    Object.assign(this, { video, url, failed });
  }

  async open({ type, duration }, second) {
    const address = (this.video.src = URL.createObjectURL(this.#media));
    await next(this.#media, "sourceopen");
    URL.revokeObjectURL(address);
    this.#buffer = this.#media.addSourceBuffer(type);
    this.#media.duration = duration;
    this.video.addEventListener("seeking", () => this.#reaches(this.video.currentTime) || this.#restart(this.video.currentTime));
    this.#restart(second);
  }

  stop() {
    this.#stopped = true;
    this.#following.abort();
  }

  /** The seconds from which and up to which there is something to play. */
  get #span() {
    const { buffered } = this.video;
    return buffered.length ? [buffered.start(0), buffered.end(buffered.length - 1)] : [this.#start, this.#start];
  }

  #reaches(second) {
    return this.#span[0] <= second && second < this.#span[1] + REACH;
  }

  #restart(second, keeps = false) {
    if (this.#stopped) return;
    this.#following.abort();
    const { signal } = (this.#following = new AbortController());
    this.#start = Math.floor(Math.max(0, Math.min(second, this.#media.duration - 1)));
    this.#follow(signal, keeps).catch(() => signal.aborted || this.failed());
  }

  async #follow(signal, keeps) {
    const settled = async () => {
      while (this.#buffer.updating) await next(this.#buffer, "updateend");
      signal.throwIfAborted();
    };
    await settled();
    if (!keeps) this.#buffer.remove(0, Infinity);
    await settled();
    this.#buffer.abort(); // the last stream may have stopped within a fragment
    this.#buffer.timestampOffset = this.#start;

    const url = new URL(this.url);
    url.searchParams.set("from", this.#start);
    for (let offset = 0, length = null; offset !== length; ) {
      const isFull = this.#span[1] > this.video.currentTime + AHEAD && this.video.buffered.length;
      if (isFull) await pause(IDLE_MS);
      signal.throwIfAborted();
      if (isFull && length !== null) continue;
      url.searchParams.set("offset", offset);
      // The server stops a stream that nobody asks after.
      const response = await fetch(url, { method: isFull ? "HEAD" : "GET", cache: "no-store", signal });
      if (response.status === 410) return this.#restart(this.#span[1], true);
      if (!response.ok) throw new Error(response.statusText);
      length = JSON.parse(response.headers.get("Stream-Length"));
      const bytes = await response.arrayBuffer();
      signal.throwIfAborted();
      if (bytes.byteLength) this.#buffer.appendBuffer(bytes);
      else if (!isFull) await pause(POLL_MS);
      offset += bytes.byteLength;
      await settled();
    }
    this.#media.endOfStream();
  }
}
