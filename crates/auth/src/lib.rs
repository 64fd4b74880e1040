//! Google credentials as request headers and as an object_store provider.
