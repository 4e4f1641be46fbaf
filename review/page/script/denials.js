// What was refused and what failed, each with the way to allow it.
import {programsColumn, runsColumn, textsOfOrigin} from './badge.js';
import {button, find, make} from './dom.js';
import {copyable, shellQuoted} from './fix.js';
import {count, destination} from './format.js';
import {qualified, showList} from './list.js';
import {proposeRule} from './rules.js';
import {jailOf, store} from './store.js';

/** @type {Record<string, string>} */
const KIND_WORDS = {net: 'connect', dns: 'look up', http: 'request', exec: 'run', syscall: 'system call'};

/** @param {Group} group */
function subjectOf(group) {
  if (group.kind === 'exec') return [group.exe, group.args].filter(Boolean).join(' ');
  if (group.host) return [group.method, destination(group) + (group.path ?? '')].filter(Boolean).join(' ');
  return group.path ?? (group.kind === 'policy' ? group.rule : group.op) ?? '';
}

/** @param {Group} group */
function attemptCell(group) {
  const verb = KIND_WORDS[group.kind ?? ''] ?? (group.path && group.op) ?? group.kind;
  const isTolerated = group.verdict === 'would-deny';
  return [
    make('div', '', make('span', 'verb', verb), ' ', make('code', 'subject', subjectOf(group))),
    make('div', 'note', make('span', group.verdict === 'deny' ? 'reason deny' : 'reason warn', isTolerated ? 'would-deny' : group.reason),
      group.detail && ` ${group.detail}`, isTolerated && ', but let through'),
  ];
}

/**
 * A path that had to be escaped or cut is not the file's name.
 * @param {string} verb
 * @param {string | undefined} path
 */
export function heldCommand(verb, path) {
  return path && !/\\|\.\.\.$/.test(path) ? `sandy-net ${verb} ${shellQuoted(path)}` : 'sandy-net diff';
}

/** @param {Group} group */
function fixCell({fix, reason, rule, path, verdict}) {
  if (reason === 'held') return copyable(heldCommand('diff', path));
  if (!fix && verdict === 'error') return '';
  if (!fix) return make('span', 'faint', ...rule ? ['No option overrides the rule ', make('code', '', rule)] : ['No option is known to allow this']);
  const liveRule = jailOf(store.runId) && /^--allow '?([^\s']+)'?$/.exec(fix)?.[1];
  return [copyable(fix), liveRule && button('Allow now\u2026', () => proposeRule(liveRule), 'small')];
}

/**
 * Takes from each in turn, so that a flood of one kind does not fill the first rows.
 * @param {Groups[]} tables
 */
function interleaved(tables) {
  return tables.flatMap(({rows}, table) => rows.map((group, rank) => ({...group, table, rank}))).sort((a, b) => a.rank - b.rank);
}

/**
 * @param {string} id
 * @param {Groups[]} tables
 * @param {string} ifEmpty
 */
function showAttempts(id, tables, ifEmpty) {
  const unlisted = tables.reduce((sum, {rest}) => sum + rest.times, 0);
  showList(id, {
    items: interleaved(tables),
    keyOf: (group) => `${group.table} ${group.number}`,
    textsOf: (group) => [subjectOf(group), group.kind, group.reason, group.detail, group.fix, ...textsOfOrigin(group)],
    atFirst: 12,
    ifEmpty,
    remark: unlisted > 0 && `${count(unlisted)} more did not fit; sandy-net log has them.`,
    columns: [
      {title: 'Attempt', style: 'lead wide', cell: attemptCell},
      {title: 'Times', style: 'number', cell: (group) => count(group.times)},
      programsColumn,
      !store.runId && runsColumn,
      {title: 'Fix', style: 'fix', cell: fixCell},
    ],
  });
}

/** @param {Activity} activity */
export function showDenials(activity) {
  showAttempts('denials', [activity.network_denials, activity.command_denials, activity.file_denials, activity.held_files], qualified('None'));
  find('#failures').hidden = !activity.failed;
  showAttempts('failures', [activity.failures], '');
}
