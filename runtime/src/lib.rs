//! The budget, the scheduler and the pipes under a wentle call.
