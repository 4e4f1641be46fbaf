// Whether the page is live, stale or a report: in its header, and in the title of its tab.
import {runName} from './badge.js';
import {fill, find, make} from './dom.js';
import {duration, moment} from './format.js';
import {describeQuestions} from './questions.js';
import {store} from './store.js';

export function showStatus() {
  const {view, live, stale} = store;
  const [style, state] = stale ? ['deny', 'Stale'] : live ? ['running', 'Live'] : ['', view ? `Report of ${moment(view.made)} UTC` : 'Connecting'];
  fill(find('#title'), view?.title);
  fill(find('#state'), make('span', `pill ${style}`, state));
  fill(find('#stale'), stale && make('b', '', `Stale since ${moment(stale.since)} UTC.`), stale && ` ${stale.why}`);
  fill(find('#stale-age'), stale && `That was ${duration(Math.max(1000, Date.now() - stale.since))} ago.`);
  find('#stale-banner').hidden = !stale;
  document.body.classList.toggle('stale', !!stale);
  const alert = stale ? `Stale since ${moment(stale.since).slice(-8)} UTC` : describeQuestions();
  document.title = [alert, store.runId && runName(store.runId), 'sandy-net'].filter(Boolean).join(' \u00b7 ');
}
