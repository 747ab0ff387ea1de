-- Weft writes this file anew in each build. Edit the mapping instead.

CREATE TABLE "customers" (
    "Id" INTEGER PRIMARY KEY AUTOINCREMENT,
    "RowVersion" INTEGER NOT NULL DEFAULT 0,
    "Name" TEXT NOT NULL
);

CREATE TABLE "orders" (
    "Id" INTEGER PRIMARY KEY AUTOINCREMENT,
    "RowVersion" INTEGER NOT NULL DEFAULT 0,
    "CustomerId" INTEGER NOT NULL REFERENCES "customers" ("Id"),
    "Placed" TEXT NOT NULL,
    "Status" TEXT NOT NULL,
    "Remark" TEXT
);

CREATE TABLE "order_lines" (
    "OrderId" INTEGER NOT NULL REFERENCES "orders" ("Id"),
    "Number" INTEGER NOT NULL,
    "RowVersion" INTEGER NOT NULL DEFAULT 0,
    "ProductId" TEXT NOT NULL REFERENCES "products" ("sku"),
    "Count" INTEGER NOT NULL,
    "Price" TEXT NOT NULL,
    PRIMARY KEY ("OrderId", "Number")
);

CREATE TABLE "products" (
    "sku" TEXT NOT NULL PRIMARY KEY,
    "RowVersion" INTEGER NOT NULL DEFAULT 0,
    "price" TEXT NOT NULL,
    "stock" INTEGER NOT NULL
);

CREATE INDEX "IX_orders_CustomerId" ON "orders" ("CustomerId");

CREATE INDEX "IX_order_lines_ProductId" ON "order_lines" ("ProductId");
