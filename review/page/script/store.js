// All that the page knows. The other modules read it, and call redraw after a change.

export const store = {
  /** @type {View | undefined} */
  view: undefined,
  /** @type {LiveState | undefined} in a report, there is none */
  live: undefined,
  /** @type {Map<string, Run>} the newest first */
  runs: new Map(),
  /** The run that is open, or '' for all. */
  runId: '',
  /** The same for which `ui` wrote the view. @type {string | undefined} */
  loadedRunId: undefined,
  /** @type {string[]} */
  searchWords: [],
  /** @type {{since: number, why: string} | undefined} */
  stale: undefined,
  redraw() {},
};

/** @param {string} id */
export const jailOf = (id) => store.live?.jails.find((jail) => jail.run === id);

/**
 * A running jail can be steered even if its records are not shown.
 * @param {Jail} jail
 * @returns {Run}
 */
function runWithoutRecords(jail) {
  return {
    run: jail.run, name: jail.name, command: jail.command, project: jail.workspace, state: 'running', partial: false,
    allowed: 0, requests: 0, denied: 0, would_deny: 0, failed: 0, programs: 0, changes: 0, held: 0, bytes_up: 0, bytes_down: 0,
  };
}

export function indexRuns() {
  store.runs = new Map(store.view?.runs.map((run) => [run.run, run]));
  for (const jail of store.live?.jails ?? []) {
    if (jail.run) store.runs.set(jail.run, {...store.runs.get(jail.run) ?? runWithoutRecords(jail), name: jail.name});
  }
}

/**
 * The jail that a run without an end is in, which for a delegated run is that of its outermost one.
 * @param {Run | undefined} run
 */
export function jailAround(run) {
  for (let depth = 0; run && run.state !== 'ended' && depth < 64; depth++) {
    if (!run.within) return jailOf(run.run);
    run = store.runs.get(run.within);
  }
  return undefined;
}

export function currentActivity() {
  return store.runId ? store.view?.details.find(([id]) => id === store.runId)?.[1] : store.view?.all;
}

/** @param {(string | undefined)[]} texts */
export function matchesSearch(...texts) {
  const text = texts.join(' ').toLowerCase();
  return store.searchWords.every((word) => text.includes(word));
}
