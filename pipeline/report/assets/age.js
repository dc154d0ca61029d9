// How old the data is by the reader's clock, so that an old copy of the report shows its age.
"use strict";

function showAge(time) {
  const minutes = (Date.now() - Date.parse(time.dateTime)) / 60000;
  if (minutes < 0) return;
  const [size, unit] = minutes < 120 ? [1, "minute"] : minutes < 2880 ? [60, "hour"] : [1440, "day"];
  const age = minutes < 1 ? "just now" : new Intl.RelativeTimeFormat("en").format(-Math.floor(minutes / size), unit);
  time.after(element("span", { className: "age" }, `, ${age}`));
}

document.querySelectorAll("time").forEach(showAge);
