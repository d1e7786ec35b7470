// Quantities as text. Time is counted in ticks of 0.1 s, whatever a run's slots are.

export const SECOND = 10;
export const NOBODY = -1;

function unit(factor, digits, suffix) {
  const places = { minimumFractionDigits: digits, maximumFractionDigits: digits };
  const { format } = new Intl.NumberFormat("en", places);
  return (value) => (Number.isFinite(value) ? format(value * factor) + suffix : "–");
}

export const count = unit(1, 0, "");
export const decimal = unit(1, 1, "");
export const percent = unit(100, 1, "%");
export const milliseconds = unit(1e3, 0, " ms");
export const joules = unit(1, 2, " J");
export const megabits = unit(1e-6, 1, " Mbit");
export const rate = unit(1e-6, 1, " Mbit/s");
export const speed = unit(3.6, 0, " km/h");
export const words = (name) => name.replaceAll("_", " ");

export function clockTime(tick) {
  const seconds = Math.floor(tick / SECOND);
  const padded = (part) => String(part % 60).padStart(2, "0");
  const minutes = Math.floor(seconds / 60);
  const head = minutes < 60 ? minutes : `${Math.floor(minutes / 60)}:${padded(minutes)}`;
  return `${head}:${padded(seconds)}`;
}

export const exactTime = (tick) => `${clockTime(tick)}.${Math.floor(tick) % SECOND}`;

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
