// One lane of bars for each kind of event, on a shared time axis.
import {fill, find, make} from './dom.js';
import {count, duration, moment} from './format.js';

const FEWEST_BARS = 32;

/** @type {[Lane, string][]} */
const LANES = [['denied', 'Denied'], ['connections', 'Connections'], ['programs', 'Programs'], ['changes', 'File changes']];

/**
 * @param {Activity['timeline']} timeline
 * @param {[Lane, string]} lane
 * @param {number} length
 */
function laneOf(timeline, [lane, title], length) {
  const numbers = timeline[lane];
  const tallest = Math.max(...numbers);
  const bars = make('div', `bars ${lane}`, ...Array.from({length}, (_, index) => {
    const bar = make('span', '');
    if (numbers[index]) {
      bar.style.height = `max(4px, ${100 * numbers[index] / tallest}%)`;
      bar.title = `${moment(timeline.start + index * timeline.step)}: ${count(numbers[index])}`;
    }
    return bar;
  }));
  const peak = moment(timeline.start + numbers.indexOf(tallest) * timeline.step);
  bars.role = 'img';
  bars.ariaLabel = `${title} over time: at most ${count(tallest)} in a bar, at ${peak}`;
  return make('div', 'lane', make('span', '', title, make('small', '', ` up to ${count(tallest)}`)), bars);
}

/** @param {Activity} activity */
export function showTimeline({timeline}) {
  const {start, step} = timeline;
  const length = Math.max(timeline.denied.length, FEWEST_BARS);
  const lanes = LANES.filter(([lane]) => timeline[lane].some(Boolean));
  const labels = [moment(start), `a bar is ${duration(step)}`, `+${duration(length * step)}`];
  find('#timeline').hidden = !lanes.length;
  fill(find('#lanes'), ...lanes.map((lane) => laneOf(timeline, lane, length)),
    make('div', 'lane', make('span', ''), make('p', 'axis', ...labels.map((label) => make('span', '', label)))));
}
