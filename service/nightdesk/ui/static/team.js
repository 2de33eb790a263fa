// The form that assembles a team: more agents and tasks, and lists that name the agents by their roles.

export function assemble(form) {
  function listAgents() {
    const agents = [...form.querySelectorAll("[data-agent]")];
    for (const list of form.querySelectorAll("[data-agents]")) {
      const chosen = list.length ? list.value : list.dataset.chosen;
      const options = agents.map((agent) => new Option(agent.elements[0].value || "(no role yet)", agent.dataset.agent));
      list.replaceChildren(new Option(list.dataset.agents, ""), ...options);
      list.value = options.some((option) => option.value === chosen) ? chosen : "";
    }
  }

  form.addEventListener("input", ({ target }) => target.name.endsWith(".role") && listAgents());
  form.addEventListener("click", ({ target }) => {
    if (target.matches("[data-remove]")) target.closest("fieldset").remove();
    else if (target.matches("[data-add]")) {
      const template = target.previousElementSibling;
      const kind = template.innerHTML.match(/(\w+?)__N__/)[1];
      let number = 1;
      while (form.querySelector(`[name*=".${kind}${number}."]`)) number++;
      template.insertAdjacentHTML("beforebegin", template.innerHTML.replaceAll("__N__", number));
      template.previousElementSibling.elements[0].focus();
    } else return;
    listAgents();
  });
  listAgents();
}
