// Requests to `sandy-net ui`.

const LONGEST_WAIT_MS = 30000;

export class Refusal extends Error {}

/**
 * @param {string} path
 * @param {object} [body]
 * @returns {Promise<unknown>}
 */
export async function request(path, body) {
  const response = await fetch(path, {
    headers: {Authorization: `Bearer ${new URLSearchParams(location.search).get('token')}`},
    signal: AbortSignal.timeout(LONGEST_WAIT_MS),
    ...(body && {method: 'POST', body: JSON.stringify(body)}),
  });
  if (!response.ok) throw new Refusal(await response.text());
  return response.json();
}

/**
 * The run goes along, so that a later jail of the same name cannot get the order.
 * @param {Jail} jail
 * @param {object} fields
 */
export async function order(jail, fields) {
  try {
    return /** @type {Reply} */ (await request('/order', {jail: jail.name, run: jail.run, ...fields}));
  } catch (error) {
    throw error instanceof Refusal ? error : new Error('sandy-net ui did not answer, so this may or may not have been done');
  }
}
