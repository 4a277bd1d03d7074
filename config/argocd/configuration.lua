-- What another object of the same sync may yet mend must not fail that sync.
local passing = {SecretNotFound = true, TemplateNotFound = true, LayoutNotFound = true, Connecting = true, StoreFull = true}

local status = obj.status or {}
if status.observedGeneration == obj.metadata.generation then
  for _, condition in ipairs(status.conditions or {}) do
    if condition.type == "Ready" then
      local health = "Degraded"
      if condition.status == "True" then
        health = condition.reason == "Suspended" and "Suspended" or "Healthy"
      elseif passing[condition.reason] then
        health = "Progressing"
      end
      return {status = health, message = condition.message}
    end
  end
end
return {status = "Progressing", message = "The operator has not looked at it yet."}
