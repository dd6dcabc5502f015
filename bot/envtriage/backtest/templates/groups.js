// The repeated errors: the first few are shown, and each has an entry to copy.

const GROUPS_AT_FIRST = 5;
const laterGroups = [...document.querySelectorAll(".group")].slice(GROUPS_AT_FIRST);

if (laterGroups.length) {
  const showAll = (all) => {
    for (const group of laterGroups) group.hidden = !all;
    $("#all-groups").hidden = all;
  };
  showAll(false);
  $("#all-groups").addEventListener("click", () => showAll(true));
}

for (const button of document.querySelectorAll(".copy")) {
  button.addEventListener("click", async () => {
    const entry = button.closest(".group").querySelector("pre");
    // A page that is served without HTTPS has no clipboard, and the selection is then there to copy.
    getSelection().selectAllChildren(entry);
    try {
      await navigator.clipboard.writeText(entry.textContent);
      button.textContent = "Copied";
    } catch {
      button.textContent = "Selected";
    }
  });
}
