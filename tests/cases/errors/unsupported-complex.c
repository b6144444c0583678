_Complex double z; // error: `_Complex` is not supported
