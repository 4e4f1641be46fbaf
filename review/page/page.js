'use strict';
// Everything from the log reaches the page as a text node, never as markup.

const ROWS_AT_ONCE = 200;
const FEWEST_BARS = 24;
const POLL_MS = 1000;

const find = (selector) => document.querySelector(selector);
const embedded = find('#data').textContent;
const token = new URLSearchParams(location.search).get('token');

let view = null;
let jails = [];
let rowsShown = ROWS_AT_ONCE;

function make(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children);
  return element;
}

function button(label, action) {
  const element = make('button', '', label);
  element.type = 'button';
  element.addEventListener('click', action);
  return element;
}

const count = (number) => number.toLocaleString('en');
const moment = (time) => new Date(time).toISOString().slice(0, 19).replace('T', ' ');
const program = (path) => (path || 'unknown').split('/').pop();

function size(bytes) {
  const unit = bytes < 1024 ? 0 : Math.floor(Math.log2(bytes) / 10);
  return unit ? `${(bytes / 1024 ** unit).toFixed(1)} ${'KMGTPE'[unit - 1]}iB` : `${bytes} B`;
}

function showWarnings() {
  const running = new Set(jails.map((jail) => jail.run));
  const findings = view.findings.filter((one) => one.kind !== 'unfinished' || !running.has(one.run));
  const describe = (one) => [one.run && `Run ${one.run.slice(0, 8)}: `, one.text, one.place && ` (${one.place})`];
  const entries = (kinds) => findings.filter((one) => kinds.includes(one.kind)).map((one) => [one.kind, describe(one)]);
  const warnings = [
    ...entries(['damage']),
    ...view.unenforced.map((one) => ['unenforced', [
      `Run ${one.run.slice(0, 8)} (${program(one.command)}, ${moment(one.time)}) `,
      one.level === 'unconfined' ? 'had no jail, so nothing that it did is here' : 'was permissive: unlisted hosts were let through',
    ]]),
    ...entries(['gap', 'unfinished']),
    ...(view.unlisted ? [['gap', [`and ${count(view.unlisted)} more`]]] : []),
  ];
  const item = (style, label, parts) => make('li', '', make('b', style, label), make('span', '', ...parts.filter(Boolean)));
  find('#warnings ul').replaceChildren(...(warnings.length ?
    warnings.map(([kind, parts]) => item(kind, kind, parts)) :
    [item('allow', 'none', ['Every chain is intact, no run is missing, and all were enforced.'])]));
  const isDamaged = findings.some((one) => one.kind === 'damage');
  find('#warnings').className = `card ${isDamaged ? 'damaged' : warnings.length ? 'attention' : ''}`;
}

function showTotals() {
  const totals = [
    ['Denied', count(view.denied), view.denied ? 'deny' : ''],
    ...(view.would_deny ? [['Would be denied', count(view.would_deny), 'would-deny']] : []),
    ['Connections', count(view.allowed), ''],
    ...(view.requests ? [['Requests', count(view.requests), '']] : []),
    ['Failed', count(view.failed), view.failed ? 'error' : ''],
    ['Sent', size(view.bytes_up), ''],
    ['Received', size(view.bytes_down), ''],
  ];
  find('#totals').replaceChildren(...totals.map(([label, value, style]) =>
    make('div', '', make('dt', '', label), make('dd', style, value))));
}

function showTimeline() {
  const {start, step, bars} = view.timeline;
  const tallest = Math.max(1, ...bars.map(([allowed, denied]) => allowed + denied));
  const length = Math.max(bars.length, FEWEST_BARS);
  const part = (style, number) => {
    const element = make('span', style);
    element.style.height = number ? `max(3px, ${100 * number / tallest}%)` : '0';
    return element;
  };
  find('.bars').replaceChildren(...Array.from({length}, (_, index) => {
    const [allowed, denied] = bars[index] || [0, 0];
    const bar = make('div', '', part('deny', denied), part('allow', allowed));
    bar.title = `${moment(start + index * step)}: ${count(allowed)} allowed, ${count(denied)} denied`;
    return bar;
  }));
  find('.bars').ariaLabel = `${count(view.allowed)} allowed and ${count(view.denied + view.would_deny)} denied over time`;
  const labels = bars.length ? [moment(start), `tallest: ${count(tallest)}`, moment(start + length * step)] : [];
  find('.axis').replaceChildren(...labels.map((label) => make('span', '', label)));
}

function showGroups(name, cellsOf) {
  const {count: total, items} = view[name];
  find(`#${name} tbody`).replaceChildren(...items.map((group) => make('tr', '', make('td', 'name', group.name), ...cellsOf(group))));
  find(`#${name} table`).hidden = !total;
  find(`#${name} .aside`).textContent = !total ? 'None.' : total > items.length ? `and ${count(total - items.length)} more` : '';
}

function senderCells(group) {
  const meter = make('meter', '');
  meter.value = group.bytes_up / view.senders.items[0].bytes_up;
  meter.ariaHidden = 'true';
  return [make('td', '', meter), make('td', 'number', size(group.bytes_up)), make('td', 'number', `${size(group.bytes_down)} back`)];
}

function lines(text, show = (line) => line) {
  const all = (text || '').split('\n').map(show);
  return (all.length > 4 ? [...all.slice(0, 3), 'and more'] : all).map((line) => make('div', '', line));
}

function blockedCells(group) {
  const process = make('td', '', ...lines(group.process, program));
  const reason = make('td', `tight ${group.denied ? 'deny' : 'would-deny'}`, ...lines(group.denied ? group.reason : 'would-deny'));
  process.title = group.process || '';
  reason.title = group.fix ? `To allow it: ${group.fix}` : '';
  return [make('td', 'number', count(group.denied + group.would_deny)), process, reason];
}

function showRecords() {
  const words = find('#filter').value.toLowerCase().split(/\s+/);
  const [verdict, kind] = [find('#verdict').value, find('#kind').value];
  const matching = view.rows.filter(({cells, text}) =>
    (!verdict || cells[2] === verdict) && (!kind || cells[3] === kind) && words.every((word) => text.includes(word)));
  find('#records tbody').replaceChildren(...matching.slice(0, rowsShown).map(({cells}) => {
    const styles = ['tight', 'tight', `tight ${['allow', 'deny', 'would-deny', 'error'].find((known) => known === cells[2]) || ''}`,
      'tight', '', 'name', ''];
    return make('tr', '', ...cells.map((cell, index) => make('td', styles[index], cell)));
  }));
  find('#more').hidden = matching.length <= rowsShown;
  find('#records .aside').textContent = `${count(matching.length)} of ${count(view.rows.length)} match, newest first.` +
    (view.records > view.rows.length ?
      ` These are the latest denials and the latest other records of ${count(view.records)}; sandy-net log searches them all.` : '');
}

function show(data) {
  view = data;
  view.rows = data.rows.sort((a, b) => b[0] - a[0]).map(([, ...cells]) => ({cells, text: cells.join(' ').toLowerCase()}));
  find('#title').textContent = view.title;
  find('#period').textContent = `${count(view.records)} records` + (view.first ? `, ${moment(view.first)} to ${moment(view.last)} UTC` : '');
  showWarnings();
  showTotals();
  showTimeline();
  showGroups('senders', senderCells);
  showGroups('hosts', blockedCells);
  showGroups('files', blockedCells);
  showRecords();
}

function say(text) {
  find('#message').textContent = text;
  find('#message').hidden = !text;
}

async function call(path, body) {
  const response = await fetch(path, {
    headers: {Authorization: `Bearer ${token}`},
    ...(body && {method: 'POST', body: JSON.stringify(body)}),
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

async function order(jail, request, done) {
  try {
    await call('/order', {jail: jail.name, run: jail.run, ...request});
    say(done);
  } catch (error) {
    say(error.message);
  }
}

// Keeps the elements that stay, so that neither the focus nor typed text is lost.
function synchronise(section, items, keyOf, create) {
  const list = find(`#${section} ul`);
  const wanted = new Map(items.map((item) => [keyOf(item), item]));
  for (const element of [...list.children]) {
    if (!wanted.delete(element.dataset.key)) element.remove();
  }
  for (const [key, item] of wanted) list.appendChild(create(item)).dataset.key = key;
  find(`#${section}`).hidden = !items.length;
}

function questionItem({jail, host, port, exe}) {
  const choices = {once: 'Allow once', run: 'For this run', always: 'Always', no: 'Refuse'};
  return make('li', '', make('span', '', `${program(exe)} in ${jail.name} wants to reach `, make('b', 'name', `${host}:${port}`)),
    ...Object.entries(choices).map(([value, label]) =>
      button(label, () => order(jail, {op: 'answer', host, value}, `${host}: ${label.toLowerCase()}.`))));
}

function jailItem(jail) {
  const rule = make('input', '');
  rule.placeholder = 'host or rule';
  rule.ariaLabel = `A rule for ${jail.name}`;
  const change = (op, done) => () => order(jail, {op, value: rule.value},
    jail.state === 'suspended' ? `${jail.name} ${done} ${rule.value} once it resumes.` : `${jail.name} now ${done} ${rule.value}.`);
  return make('li', '', make('b', '', jail.name), make('span', '', `${jail.command} in ${jail.workspace}${jail.state === 'running' ? '' : ` (${jail.state})`}`), rule,
    button('Allow', change('allow', 'allows')), button('Deny', change('deny', 'denies')),
    button('Stop', () => confirm(`Stop ${jail.name}?`) && order(jail, {op: 'stop'}, `${jail.name} is stopping.`)));
}

async function poll(version, wasLost) {
  let isLost = false;
  try {
    const state = await call('/state');
    const runsBefore = String(jails.map((jail) => jail.run));
    jails = state.jails;
    synchronise('jails', jails, (jail) => `${jail.name} ${jail.run} ${jail.state}`, jailItem);
    synchronise('questions', jails.flatMap((jail) => jail.questions.map((question) => ({jail, ...question}))),
      (question) => `${question.jail.run} ${question.host}`, questionItem);
    if (state.version !== version) show(await call('/view'));
    else if (runsBefore !== String(jails.map((jail) => jail.run))) showWarnings();
    version = state.version;
    if (wasLost) say('');
  } catch {
    isLost = true;
    say('sandy-net ui does not answer, so this page is out of date.');
  }
  setTimeout(poll, POLL_MS, version, isLost);
}

for (const control of document.querySelectorAll('.controls > *')) {
  control.addEventListener('input', () => {
    rowsShown = ROWS_AT_ONCE;
    if (view) showRecords();
  });
}
find('#more').addEventListener('click', () => {
  rowsShown += ROWS_AT_ONCE;
  showRecords();
});
document.addEventListener('keydown', (event) => {
  if (event.key === '/' && !event.target.matches('input')) {
    event.preventDefault();
    find('#filter').focus();
  }
});

if (embedded) show(JSON.parse(embedded));
else poll();
