-- Weft writes this file anew in each build. Edit the mapping instead.

CREATE TABLE "Customer" (
    "Id" INTEGER PRIMARY KEY AUTOINCREMENT,
    "RowVersion" INTEGER NOT NULL DEFAULT 0,
    "Name" TEXT NOT NULL
);

CREATE TABLE "Order" (
    "Id" INTEGER PRIMARY KEY AUTOINCREMENT,
    "RowVersion" INTEGER NOT NULL DEFAULT 0,
    "Product" TEXT NOT NULL,
    "Price" TEXT NOT NULL,
    "CustomerId" INTEGER REFERENCES "Customer" ("Id")
);

CREATE INDEX "IX_Order_CustomerId" ON "Order" ("CustomerId");
