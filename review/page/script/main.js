// Starts the page: a report has its data embedded, and the live page fetches it.
import {find} from './dom.js';
import {listenToKeys} from './keys.js';
import {poll, pollNow} from './live.js';
import {drawPage, openAddress, runInAddress} from './page.js';
import {listenToQuestions} from './questions.js';
import {listenToRules} from './rules.js';
import {store} from './store.js';

const embedded = find('#data').textContent;

store.redraw = drawPage;
store.view = embedded ? JSON.parse(embedded) : undefined;
store.runId = runInAddress();
listenToKeys();
listenToQuestions();
listenToRules();
addEventListener('hashchange', () => {
  openAddress();
  pollNow();
});
drawPage();
if (!embedded) poll();
