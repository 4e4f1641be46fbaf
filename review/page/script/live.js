// Keeps the page of `sandy-net ui` current, and notices when it is not.
import {Refusal, request} from './api.js';
import {takeQuestions} from './questions.js';
import {store} from './store.js';

const POLL_MS = 1000;
const BUSY_POLL_MS = 250;
const STALE_AFTER_MS = 5000;

const NO_ANSWER = 'sandy-net ui does not answer. New records and questions are not shown, and the controls are off.';
const OTHER_SERVER = 'Another sandy-net ui has this port now. Open the URL that it printed.';

let currentAt = Date.now();
let shown = {version: -1, at: 0};
let wakePoll = () => {};

/** @param {string} why */
function markStale(why) {
  store.stale = {since: currentAt, why};
  store.redraw();
}

/** @param {string} runId */
async function fetchView(runId) {
  return /** @type {View} */ (await request(runId ? `/view/${encodeURIComponent(runId)}` : '/view'));
}

/** Returns whether the server is still reading. */
async function refresh() {
  const state = /** @type {LiveState} */ (await request('/state'));
  const {runId} = store;
  takeQuestions(state);
  const isBusy = (state.reading && store.live?.reading) || (state.searching && store.view?.searching);
  const isNew = state.version !== shown.version && (!isBusy || Date.now() - shown.at >= POLL_MS);
  if (isNew || runId !== store.loadedRunId) {
    store.view = await fetchView(runId);
    store.loadedRunId = runId;
    shown = {version: state.version, at: Date.now()};
  }
  store.live = state;
  store.stale = undefined;
  currentAt = Date.now();
  store.redraw();
  return state.reading || state.searching || store.view?.searching;
}

/** Does not wait for the next turn. */
export function pollNow() {
  wakePoll();
}

// Each timer is set after a request, and not by another timer: in a hidden tab, browsers slow such
// chains down to one step a minute.
export async function poll() {
  // A browser does not freeze a tab that holds a lock.
  navigator.locks?.request('sandy-net', {mode: 'shared'}, () => new Promise(() => {}));
  for (;;) {
    const watchdog = setTimeout(markStale, STALE_AFTER_MS, NO_ANSWER);
    const hasMore = await refresh().catch((error) => markStale(error instanceof Refusal ? OTHER_SERVER : NO_ANSWER)).catch(reportError);
    clearTimeout(watchdog);
    if (store.runId !== store.loadedRunId && !store.stale) continue;
    await new Promise((resolve) => {
      wakePoll = () => resolve(undefined);
      setTimeout(resolve, hasMore ? BUSY_POLL_MS : POLL_MS);
    });
  }
}
