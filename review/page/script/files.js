// The files that one run changed, that it was left holding, and that it read.
import {callTag, eachSample} from './badge.js';
import {heldCommand} from './denials.js';
import {find, make} from './dom.js';
import {copyable} from './fix.js';
import {count, counted, program} from './format.js';
import {qualified, showList} from './list.js';
import {store} from './store.js';

const OPERATIONS = new Map(Object.entries({
  create: ['allow', 'created'], change: ['warn', 'changed'], write: ['warn', 'changed'], remove: ['deny', 'removed'],
}));

/** @param {Group} file */
function pathCell({path = '', count: folded, times, calls}) {
  const project = `${store.runs.get(store.runId)?.project}/`;
  const code = make('code', 'subject', path.startsWith(project) ? path.slice(project.length) : path || 'elsewhere');
  code.title = path;
  return [code, folded && make('span', 'tag', `${counted(times, 'file')} in it`), ...eachSample(calls, callTag)];
}

/**
 * @param {string} id
 * @param {Groups} files
 * @param {import('./list.js').Column<Group>} last
 */
function showFileList(id, {rows, rest}, last) {
  showList(id, {
    items: rows,
    keyOf: (file) => file.number,
    textsOf: (file) => [file.path, OPERATIONS.get(file.op ?? '')?.[1], ...file.by ?? []],
    atFirst: 20,
    ifEmpty: `${qualified('No change is recorded')} Earlier releases and --record none record none.`,
    remark: rest.times > 0 && `${count(rest.times)} more did not fit; sandy-net log has them.`,
    columns: [
      {title: 'What', style: 'tight untitled', cell({op = ''}) {
        const [style, word] = OPERATIONS.get(op) ?? ['', op];
        return make('span', style, word);
      }},
      {title: 'File', style: 'wide untitled', cell: pathCell},
      last,
    ],
  });
}

/** @param {Activity} activity */
export function showFiles(activity) {
  /** @type {import('./list.js').Column<Group>} */
  const by = {title: 'By', cell: (file) => eachSample(file.by, (exe) => make('div', 'chain', program(exe)))};
  showFileList('changes', activity.changed_files, by);
  showFileList('reads', activity.read_files, by);
  showFileList('held', activity.held_files, {title: 'To keep it', style: 'fix', cell: (file) => copyable(heldCommand('apply', file.path))});
  find('#reads').hidden = !activity.read_files.rows.length;
  find('#held').hidden = !activity.held_files.rows.length;
}
