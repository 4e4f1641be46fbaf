// scripts/lint --js runs this. It installs the packages that tests/lint pins into build/node.
import {createRequire} from 'node:module';

const require = createRequire(new URL('build/node/', import.meta.url));
const globals = require('globals');
const javascript = require('@eslint/js');
const typescript = require('typescript-eslint');

const WRITES_MARKUP = ['innerHTML', 'outerHTML', 'insertAdjacentHTML', 'srcdoc', 'setHTMLUnsafe'];

export default [
  javascript.configs.recommended,
  {
    rules: {
      'eqeqeq': 'error',
      'no-eval': 'error',
      'no-new-func': 'error',
      'no-var': 'error',
      'prefer-const': 'error',
    },
  },
  {ignores: ['review/page/**'], languageOptions: {globals: globals.node}},
  {
    files: ['review/page/**/*.js'],
    languageOptions: {globals: globals.browser},
    rules: {
      'no-restricted-properties': ['error', ...WRITES_MARKUP.map((property) =>
        ({property, message: 'What a workload chose must stay text.'}))],
    },
  },
  {
    // Duktape runs this, and knows only ECMAScript 5.
    files: ['jail/linux/pac/*.js'],
    languageOptions: {ecmaVersion: 5, sourceType: 'script'},
    rules: {'no-new-func': 'off', 'no-var': 'off', 'prefer-const': 'off'},
  },
  ...typescript.configs.strict.map((config) => ({...config, files: ['**/*.ts']})),
];
