local status = obj.status or {}
if status.error ~= nil then
  return {status = "Degraded", message = status.error}
elseif status.pageGzip ~= nil then
  return {status = "Healthy", message = "It is answered."}
end
return {status = "Progressing", message = "The operator has not answered yet."}
