const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;

// These words sit inside English sentences, so they stay English. Dates and clock times follow the device.
const relative = new Intl.RelativeTimeFormat('en', { style: 'short' });
const amount = (value: number, unit: string) =>
  new Intl.NumberFormat('en', { style: 'unit', unit, unitDisplay: 'short' }).format(value);

export function ago(elapsed: number): string {
  if (elapsed < MINUTE) return 'just now';
  if (elapsed < HOUR) return relative.format(-Math.floor(elapsed / MINUTE), 'minute');
  if (elapsed < DAY) return relative.format(-Math.floor(elapsed / HOUR), 'hour');
  return relative.format(-Math.floor(elapsed / DAY), 'day');
}

export function timeLeft(remaining: number): string {
  if (remaining <= 0) return 'Time is up';
  if (remaining >= 2 * DAY) return `${amount(Math.floor(remaining / DAY), 'day')} left`;
  if (remaining >= HOUR) return `${amount(Math.floor(remaining / HOUR), 'hour')} left`;
  const seconds = Math.ceil(remaining / 1000);
  return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, '0')} left`;
}

function dateFormat(options: Intl.DateTimeFormatOptions) {
  let format: Intl.DateTimeFormat | undefined;
  return (time: number) => {
    // Intl throws on a time outside the range of Date, and a box can send any number.
    if (Number.isNaN(new Date(time).getTime())) return 'unknown';
    format ??= new Intl.DateTimeFormat(undefined, options);
    return format.format(time);
  };
}

export const clockTime = dateFormat({ timeStyle: 'short' });
export const dateAndTime = dateFormat({ dateStyle: 'medium', timeStyle: 'short' });
export const calendarDay = dateFormat({ dateStyle: 'full' });
