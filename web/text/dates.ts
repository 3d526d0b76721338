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
export const dateAndSecond = dateFormat({ dateStyle: 'medium', timeStyle: 'medium' });
export const calendarDay = dateFormat({ dateStyle: 'full' });
