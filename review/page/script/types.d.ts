// The JSON that review/page/view.c and live_page.c write. All its text is safe to show.

interface Counts {
  allowed: number; // connections
  requests: number;
  denied: number;
  would_deny: number;
  failed: number;
  programs: number;
  changes: number;
  held: number;
  bytes_up: number;
  bytes_down: number;
  first?: string;
  last?: string;
}

/** Its counts are of all its records, also those that a filter leaves out. */
interface Run extends Counts {
  run: string;
  name?: string;
  project?: string;
  command?: string;
  user?: string;
  level?: string;
  within?: string;
  reason?: string;
  state: 'ended' | 'unfinished' | 'running';
  status?: number;
  ms?: number;
  partial: boolean;
}

/** Records that agree in some fields. In the lists, a last '' stands for more. */
interface Group {
  number: number;
  times: number;
  kind?: string;
  verdict?: string;
  reason?: string;
  rule?: string;
  fix?: string;
  detail?: string;
  op?: string;
  host?: string;
  port?: string;
  method?: string;
  path?: string;
  exe?: string;
  args?: string;
  call?: string;
  count?: string;
  by?: string[];
  runs?: string[];
  calls?: string[];
}

interface CountedGroup extends Group, Counts {
  open: number;
}

interface Groups<Row = Group> {
  rows: Row[];
  rest: {times: number; bytes_up: number; bytes_down: number};
}

interface ProcessNode {
  number: number;
  parent: number;
  times: number;
  pid: number;
  verdict?: string;
  exe?: string;
  path?: string;
  args?: string;
  call?: string;
  reached?: string[];
  refused?: string[];
}

type Lane = 'connections' | 'programs' | 'changes' | 'denied';

type RecentRecord = [order: number, run: string, time: string, shortRun: string, verdict: string, kind: string,
  process: string, what: string, note: string];

interface Activity extends Counts {
  records: number;
  recent: RecentRecord[];
  timeline: {start: number; step: number} & Record<Lane, number[]>;
  hosts: Groups<CountedGroup>;
  network_denials: Groups;
  command_denials: Groups;
  file_denials: Groups;
  held_files: Groups;
  failures: Groups;
  changed_files: Groups;
  read_files: Groups;
  calls: Groups<CountedGroup>;
  notes: Groups;
  processes: {nodes: ProcessNode[]; unlisted: number};
}

interface Finding {
  kind: 'damage' | 'gap' | 'unfinished';
  run?: string;
  place?: string;
  text: string;
}

interface View {
  title: string;
  filter?: string;
  since?: string;
  until?: string;
  made: string;
  logs: string[];
  scanned: Counts & {logs: number; records: number};
  findings: Finding[];
  unlisted_findings: number;
  runs: Run[];
  older_runs: number;
  unenforced: number;
  searching?: boolean;
  all?: Activity;
  details: [run: string, activity: Activity][];
}

/** A jail of an earlier release gives no id and no time. */
interface Question {
  host: string;
  port: number;
  exe: string;
  id?: number;
  ms_left?: number;
  kind?: 'command';
  command?: string;
  detail?: string;
}

interface Jail {
  name: string;
  run: string;
  command: string;
  workspace: string;
  state: 'running' | 'suspended' | 'unresponsive';
  questions: Question[];
}

interface LiveState {
  version: number;
  reading: boolean;
  searching: boolean;
  problem?: string;
  changes: {file: string; how: string; time: string; records: number}[];
  jails: Jail[];
  jails_age_ms: number;
}

interface JudgedRule {
  rule: string;
  meaning: string;
  verdict?: 'allow' | 'partly' | 'deny' | 'unlisted' | 'unresolved' | 'pending';
  detail?: string;
  fix?: string;
}

interface Reply {
  remarks?: string;
  rules?: JudgedRule[];
  unjudged?: number;
}

type Child = Node | string | false | undefined;
