CREATE EVENT TRIGGER promise_guard_on_start ON ddl_command_start EXECUTE FUNCTION promise_guard.{function}();
CREATE EVENT TRIGGER promise_guard_on_drop ON sql_drop EXECUTE FUNCTION promise_guard.{function}();
ALTER EVENT TRIGGER promise_guard_on_start ENABLE ALWAYS;
ALTER EVENT TRIGGER promise_guard_on_drop ENABLE ALWAYS
