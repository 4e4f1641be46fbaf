// Draws the page for all runs, or for the one that the address names.
import {showCalls} from './calls.js';
import {showDenials} from './denials.js';
import {find} from './dom.js';
import {showFiles} from './files.js';
import {showHosts} from './hosts.js';
import {resetLists} from './list.js';
import {showNotices} from './notices.js';
import {showProcesses} from './processes.js';
import {showQuestions} from './questions.js';
import {showRecords} from './records.js';
import {resetRules} from './rules.js';
import {showRunHead} from './run_head.js';
import {showRuns} from './runs.js';
import {showStatus} from './status.js';
import {currentActivity, indexRuns, store} from './store.js';
import {showTimeline} from './timeline.js';
import {showTotals} from './totals.js';

/** @param {Activity} activity */
function showActivity(activity) {
  for (const show of [showTotals, showTimeline, showDenials, showHosts, showRecords]) show(activity);
  if (store.runId) for (const show of [showCalls, showProcesses, showFiles]) show(activity);
}

export function drawPage() {
  const activity = currentActivity();
  indexRuns();
  showQuestions();
  showStatus();
  find('main').hidden = !store.view;
  if (!store.view) return;
  showRunHead();
  showNotices(store.view, activity);
  showRuns(store.view);
  find('#totals').hidden = find('#activity').hidden = !activity?.records;
  find('#of-one-run').hidden = !store.runId;
  if (activity?.records) showActivity(activity);
}

/** A report of one run opens at that run. */
export function runInAddress() {
  const outermost = store.view?.runs.filter((run, _, runs) => !run.within || runs.length === 1) ?? [];
  const only = !store.live && outermost.length === 1 && outermost[0].run;
  return location.hash ? new URLSearchParams(location.hash.slice(1)).get('run') ?? '' : only || '';
}

export function openAddress() {
  const left = store.runId;
  store.runId = runInAddress();
  store.searchWords = [];
  find('#search', HTMLInputElement).value = '';
  resetLists();
  resetRules();
  drawPage();
  scrollTo(0, 0);
  const way = [...document.querySelectorAll('#runs a')].find((link) => !store.runId && link.getAttribute('href') === `#run=${left}`);
  (way instanceof HTMLElement ? way : find('main')).focus({preventScroll: !way});
}
