/** Puts `around(method, instance)` in a method's place, and gives what undoes that. Unlike spies, several can be stacked. */
export function wrap(prototype, name: string, around) {
  const method = prototype[name];
  prototype[name] = function (...args) {
    return around(method.bind(this), this)(...args);
  };
  return () => void Object.assign(prototype, { [name]: method });
}
