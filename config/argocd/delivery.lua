-- These wait for a time or a person, which may take days.
local held = {Scheduled = true, QuietHours = true, Restored = true}

local status = obj.status or {}
local health = "Progressing"
if status.phase == "SENT" then
  health = "Healthy"
elseif status.phase == "FAILED" then
  -- A cancel that the manifest asks for is the state that it wants.
  health = (obj.spec.cancel and status.reason == "Cancelled") and "Healthy" or "Degraded"
elseif obj.spec.suspend or held[status.reason or ""] then
  health = "Suspended"
end
return {status = health, message = status.message or status.phase}
