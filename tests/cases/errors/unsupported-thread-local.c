_Thread_local int counter; // error: thread-local storage is not supported
